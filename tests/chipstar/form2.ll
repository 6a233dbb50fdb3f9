; form1.hip as chipStar's passes leave it with program-scope globals ON. modules.py adds the rest.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spirv64"

@text = private unnamed_addr addrspace(1) constant [3 x i8] c"hi\00", align 1
@_ZZ6ticketvE4next = internal addrspace(1) global i64 100, align 8
@__chip_var_counter = hidden addrspace(1) externally_initialized global i64 0
@__chip_var_table = hidden addrspace(1) externally_initialized global i64 0
@__chip_var_cursor = hidden addrspace(1) externally_initialized global i64 0
@__chip_var_word = hidden addrspace(1) externally_initialized global i64 0
@__chip_var_zeros = hidden addrspace(1) externally_initialized global i64 0
@__chip_var___chipspv_device_heap = weak hidden addrspace(1) externally_initialized global i64 0
@__chip_var__initializer = private addrspace(2) constant i64 5
@__chip_var__initializer.1 = private addrspace(2) constant [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@__chip_var__initializer.2 = private addrspace(2) constant ptr addrspace(4) addrspacecast (ptr addrspace(1) @text to ptr addrspace(4))
@__chip_var__initializer.3 = private addrspace(2) constant [1048576 x i64] zeroinitializer
@__chip_module_has_no_IGBAs = addrspace(1) constant i8 1

declare void @llvm.memcpy.p1.p2.i64(ptr addrspace(1), ptr addrspace(2), i64, i1)

define internal spir_func i64 @_Z6ticketv() noinline {
  %1 = load i64, ptr addrspace(1) @__chip_var_counter, align 8
  %2 = inttoptr i64 %1 to ptr addrspace(4)
  %3 = atomicrmw add ptr addrspace(4) %2, i64 1 monotonic
  %4 = atomicrmw add ptr addrspace(1) @_ZZ6ticketvE4next, i64 1 monotonic
  %5 = add i64 %3, %4
  ret i64 %5
}

define spir_kernel void @step(ptr addrspace(1) %0) {
  %2 = load i64, ptr addrspace(1) @__chip_var_cursor, align 8
  %3 = inttoptr i64 %2 to ptr addrspace(1)
  %4 = load i64, ptr addrspace(1) @__chip_var_word, align 8
  %5 = inttoptr i64 %4 to ptr addrspace(1)
  %6 = load i64, ptr addrspace(1) @__chip_var_zeros, align 8
  %7 = inttoptr i64 %6 to ptr addrspace(1)
  call spir_func void @body(ptr addrspace(1) %0, ptr addrspace(1) %3, ptr addrspace(1) %5, ptr addrspace(1) %7)
  ret void
}

define spir_kernel void @__chip_var_init_all() {
  %counter = load i64, ptr addrspace(1) @__chip_var_counter, align 8
  %counter.p = inttoptr i64 %counter to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %counter.p, ptr addrspace(2) @__chip_var__initializer, i64 8, i1 false)
  %table = load i64, ptr addrspace(1) @__chip_var_table, align 8
  %table.p = inttoptr i64 %table to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %table.p, ptr addrspace(2) @__chip_var__initializer.1, i64 32, i1 false)
  %generic = addrspacecast ptr addrspace(1) %table.p to ptr addrspace(4)
  %third = getelementptr i8, ptr addrspace(4) %generic, i64 16
  %cursor = load i64, ptr addrspace(1) @__chip_var_cursor, align 8
  %cursor.p = inttoptr i64 %cursor to ptr addrspace(1)
  store ptr addrspace(4) %third, ptr addrspace(1) %cursor.p, align 8
  %word = load i64, ptr addrspace(1) @__chip_var_word, align 8
  %word.p = inttoptr i64 %word to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %word.p, ptr addrspace(2) @__chip_var__initializer.2, i64 8, i1 false)
  %zeros = load i64, ptr addrspace(1) @__chip_var_zeros, align 8
  %zeros.p = inttoptr i64 %zeros to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %zeros.p, ptr addrspace(2) @__chip_var__initializer.3, i64 8388608, i1 false)
  ret void
}
