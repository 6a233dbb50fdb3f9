; A constructor list, which no OpenCL driver runs.
;! kept count llvm.global_ctors
;! excluded [spirv] llvm-spirv drops constructor lists
;! refused [default|all|pack|opt|further] constructor
;! launch show -> 42
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

@count = addrspace(1) global i64 0, align 8
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, void ()*, i8* }] [{ i32, void ()*, i8* } { i32 65535, void ()* @construct, i8* null }]

define internal spir_func void @construct() {
  store i64 42, i64 addrspace(1)* @count, align 8
  ret void
}

define spir_kernel void @show(i64 addrspace(1)* %out) {
  %value = load i64, i64 addrspace(1)* @count, align 8
  store i64 %value, i64 addrspace(1)* %out, align 8
  ret void
}
