; An import that nothing uses goes, since rusticl would refuse it. Clang leaves none behind.
;! launch step -> 4
;! launch step -> 5
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

@elsewhere = external addrspace(1) global i32, align 4
@count = addrspace(1) global i64 3, align 8

define spir_kernel void @step(i64 addrspace(1)* %out) {
  %before = load i64, i64 addrspace(1)* @count, align 8
  %after = add i64 %before, 1
  store i64 %after, i64 addrspace(1)* @count, align 8
  store i64 %after, i64 addrspace(1)* %out, align 8
  ret void
}
