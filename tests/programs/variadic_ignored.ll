; A variadic function that ignores its further arguments.
;! excluded [default|further] llvm-spirv cannot translate a variadic call
;! excluded [spirv] SPIR-V has no variadic function
;! refused [all|pack|opt] 'count'.*variadic
;! launch call -> 4
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

@count = addrspace(1) global i64 3, align 8

define internal i64 @first(i64 %x, ...) noinline {
  %value = load i64, i64 addrspace(1)* @count, align 8
  %sum = add i64 %value, %x
  ret i64 %sum
}

define spir_kernel void @call(i64 addrspace(1)* %out) {
  %result = call i64 (i64, ...) @first(i64 1, i64 2)
  store i64 %result, i64 addrspace(1)* %out, align 8
  ret void
}
