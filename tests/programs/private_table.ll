; A table in no address space, as the optimiser makes of a switch.
;! excluded [as-is|default|all|pack|opt|further] only a target or a runtime repairs this
;! excluded [llvm15] it is written with opaque pointers
;! excluded [spirv] llvm-spirv cannot translate it
;! launch pick(1) -> 22 33
target triple = "spir64-unknown-unknown"

@table = private unnamed_addr constant [3 x i64] [i64 11, i64 22, i64 33], align 8

define spir_kernel void @pick(ptr addrspace(1) %out, i32 %i) {
  %place = getelementptr [3 x i64], ptr @table, i32 0, i32 %i
  %value = load i64, ptr %place
  store i64 %value, ptr addrspace(1) %out
  %next = getelementptr i64, ptr addrspace(1) %out, i64 1
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 8 %next, ptr align 8 getelementptr (i8, ptr @table, i64 16), i64 8, i1 false)
  ret void
}

declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
