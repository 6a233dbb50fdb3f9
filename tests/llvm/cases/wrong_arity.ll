; A call that does not match its callee verifies, and would match no better with more arguments.
; VERSIONS: 19 22
; KEPT: 'g' stays program-scope because it is used through 'helper'
@g = addrspace(1) global i64 1

define spir_func i64 @helper(i64 %unused) {
  %v = load i64, ptr addrspace(1) @g
  ret i64 %v
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %v = call spir_func i64 @helper()
  store i64 %v, ptr addrspace(1) %out
  ret void
}
