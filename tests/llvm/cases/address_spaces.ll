; Globals behind generic pointers, one of which may be private.
; VERSIONS: 19 22
; ARGUMENTS: copy table
; RUN: 2 2 3 1
@table = addrspace(1) global [4 x i64] [i64 1, i64 2, i64 3, i64 4]
@copy = addrspace(1) global [4 x i64] zeroinitializer

define spir_kernel void @k(ptr addrspace(1) %out) {
  %own = alloca i64
  %slot = alloca ptr addrspace(4)
  %own.generic = addrspacecast ptr %own to ptr addrspace(4)
  %zero = load i64, ptr addrspace(1) %out
  %one = add i64 %zero, 1
  %element = getelementptr i64, ptr addrspace(4) addrspacecast (ptr addrspace(1) @table to ptr addrspace(4)), i64 %one
  %direct = load i64, ptr addrspace(4) %element
  store i64 %direct, ptr addrspace(1) %out
; CHECK: store ptr addrspace(4) %element, ptr %slot
  store ptr addrspace(4) %element, ptr %slot
  %is_zero = icmp eq i64 %zero, 0
  %mixed = select i1 %is_zero, ptr addrspace(4) %element, ptr addrspace(4) %own.generic
  %either = load i64, ptr addrspace(4) %mixed
  %out1 = getelementptr i64, ptr addrspace(1) %out, i64 1
  store i64 %either, ptr addrspace(1) %out1
  %next = getelementptr i64, ptr addrspace(4) %element, i64 1
  %swap = cmpxchg ptr addrspace(4) %next, i32 3, i32 5 syncscope("device") monotonic monotonic
  %seen = extractvalue { i32, i1 } %swap, 0
  %wide = zext i32 %seen to i64
  %out2 = getelementptr i64, ptr addrspace(1) %out, i64 2
  store i64 %wide, ptr addrspace(1) %out2
  call void @llvm.memcpy.p4.p4.i64(ptr addrspace(4) align 8 addrspacecast (ptr addrspace(1) @copy to ptr addrspace(4)), ptr addrspace(4) align 8 addrspacecast (ptr addrspace(1) @table to ptr addrspace(4)), i64 32, i1 false)
  %copied = load i64, ptr addrspace(1) @copy
  %out3 = getelementptr i64, ptr addrspace(1) %out, i64 3
  store i64 %copied, ptr addrspace(1) %out3
; CHECK-NOT: inttoptr
  ret void
}
declare void @llvm.memcpy.p4.p4.i64(ptr addrspace(4), ptr addrspace(4), i64, i1)
