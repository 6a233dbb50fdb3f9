; form1.hip as chipStar's passes leave it with program-scope globals OFF. modules.py adds the rest.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spirv64"

@text = private unnamed_addr addrspace(1) constant [3 x i8] c"hi\00", align 1
@_ZZ6ticketvE4next = internal addrspace(1) global i64 100, align 8
@__chip_var_counter = hidden addrspace(1) externally_initialized global i64 0
@__chip_var_table = hidden addrspace(1) externally_initialized global i64 0
@__chip_var__initializer = private addrspace(2) constant i64 5
@__chip_var__initializer.1 = private addrspace(2) constant [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@__chip_var__initializer.2 = private addrspace(2) constant ptr addrspace(4) addrspacecast (ptr addrspace(1) @text to ptr addrspace(4))
@__chip_var__initializer.3 = private addrspace(2) constant [1048576 x i64] zeroinitializer
@__chip_gvararg_step = addrspace(1) constant [18 x i8] c"zeros\00cursor\00word\00"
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

define spir_kernel void @step(ptr addrspace(1) %0, ptr addrspace(1) %1, ptr addrspace(1) %2, ptr addrspace(1) %3) {
  %5 = ptrtoint ptr addrspace(1) %2 to i64
  %6 = inttoptr i64 %5 to ptr addrspace(1)
  %7 = ptrtoint ptr addrspace(1) %3 to i64
  %8 = inttoptr i64 %7 to ptr addrspace(1)
  %9 = ptrtoint ptr addrspace(1) %1 to i64
  %10 = inttoptr i64 %9 to ptr addrspace(1)
  br label %11

11:
  %12 = phi ptr addrspace(1) [ %0, %4 ]
  call spir_func void @body(ptr addrspace(1) %12, ptr addrspace(1) %6, ptr addrspace(1) %8, ptr addrspace(1) %10)
  ret void
}

define spir_kernel void @__chip_var_init_counter() {
  %address = load i64, ptr addrspace(1) @__chip_var_counter, align 8
  %p = inttoptr i64 %address to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %p, ptr addrspace(2) @__chip_var__initializer, i64 8, i1 false)
  ret void
}

define spir_kernel void @__chip_var_init_table() {
  %address = load i64, ptr addrspace(1) @__chip_var_table, align 8
  %p = inttoptr i64 %address to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %p, ptr addrspace(2) @__chip_var__initializer.1, i64 32, i1 false)
  ret void
}

define spir_kernel void @__chip_var_init_word(ptr addrspace(1) %storage) {
  %address = ptrtoint ptr addrspace(1) %storage to i64
  %p = inttoptr i64 %address to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %p, ptr addrspace(2) @__chip_var__initializer.2, i64 8, i1 false)
  ret void
}

define spir_kernel void @__chip_var_init_zeros(ptr addrspace(1) %storage) {
  %address = ptrtoint ptr addrspace(1) %storage to i64
  %p = inttoptr i64 %address to ptr addrspace(1)
  call void @llvm.memcpy.p1.p2.i64(ptr addrspace(1) align 8 %p, ptr addrspace(2) @__chip_var__initializer.3, i64 8388608, i1 false)
  ret void
}

define spir_kernel void @__chip_var_init_cursor(ptr addrspace(1) %storage) {
  %table = load i64, ptr addrspace(1) @__chip_var_table, align 8
  %table.p = inttoptr i64 %table to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %table.p to ptr addrspace(4)
  %third = getelementptr i8, ptr addrspace(4) %generic, i64 16
  store ptr addrspace(4) %third, ptr addrspace(1) %storage, align 8
  ret void
}
