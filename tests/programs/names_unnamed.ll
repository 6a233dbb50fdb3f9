; Unnamed globals, functions and values, whose numbers must stay in sequence.
;! launch step -> 12 5
;! launch step -> 17 5
;! reset
;! launch step -> 12 5
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

@0 = internal addrspace(1) global i64 7, align 8
@1 = internal addrspace(2) constant i64 5, align 8
@2 = internal addrspace(1) global i64 5, align 8

define internal spir_func i64 @3(i64 %0) noinline {
  %2 = load i64, i64 addrspace(1)* @0, align 8
  %3 = add i64 %2, %0
  store i64 %3, i64 addrspace(1)* @0, align 8
  ret i64 %3
}

define spir_kernel void @step(i64 addrspace(1)* %0) {
  %2 = load i64, i64 addrspace(1)* @2, align 8
  %3 = call spir_func i64 @3(i64 %2)
  store i64 %3, i64 addrspace(1)* %0, align 8
  %4 = load i64, i64 addrspace(2)* @1, align 8
  %5 = getelementptr i64, i64 addrspace(1)* %0, i64 1
  store i64 %4, i64 addrspace(1)* %5, align 8
  ret void
}
