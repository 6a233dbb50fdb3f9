; The lists grow with the signature. Their nodes are shared, and helpers may have them too.
; VERSIONS: 19 22
; ARGUMENTS: g
; RUN: 4
@g = addrspace(1) global i64 4

; CHECK: @helper({{.*}} !kernel_arg_addr_space ![[SPACES:[0-9]+]]
define spir_func void @helper(ptr addrspace(1) %out) !kernel_arg_addr_space !0 {
  %v = load i64, ptr addrspace(1) @g
  store i64 %v, ptr addrspace(1) %out
  ret void
}

; CHECK: @k({{.*}} !kernel_arg_addr_space ![[SPACES]] !kernel_arg_name ![[NAMES:[0-9]+]] {
define spir_kernel void @k(ptr addrspace(1) %out) !kernel_arg_addr_space !0 !kernel_arg_name !1 !kernel_arg_unheard_of !0 {
  call spir_func void @helper(ptr addrspace(1) %out)
  ret void
}

; CHECK: @other(ptr addrspace(1) %out) !kernel_arg_addr_space ![[OLD:[0-9]+]]
define spir_kernel void @other(ptr addrspace(1) %out) !kernel_arg_addr_space !0 {
  ret void
}

; CHECK-DAG: ![[SPACES]] = !{i32 1, i32 1}
; CHECK-DAG: ![[NAMES]] = !{!"out", !"g"}
; CHECK-DAG: ![[OLD]] = !{i32 1}
!0 = !{i32 1}
!1 = !{!"out"}
