; Used lists, annotations and compilation ids go, and do not count as references.
; VERSIONS: 19 22
; ARGUMENTS: flag g neighbour
; RUN: 1 0 7
; RUN: 2 1 7
; CHECK-NOT: {{llvm.used|llvm.compiler.used|__hip_cuid|annotations|llvm.metadata|@never}}
@g = addrspace(1) global i64 1
@flag = internal addrspace(1) global i1 false
@neighbour = internal addrspace(1) global i8 7
@__hip_cuid_1234 = addrspace(1) global i8 0
@never = external addrspace(1) global i32
@note = private addrspace(1) constant [2 x i8] c"n\00", section "llvm.metadata"
@llvm.used = appending global [1 x ptr] [ptr @k], section "llvm.metadata"
@llvm.compiler.used = appending addrspace(1) global [2 x ptr addrspace(1)] [ptr addrspace(1) @g, ptr addrspace(1) @__hip_cuid_1234], section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr addrspace(1), ptr addrspace(1), ptr addrspace(1), i32, ptr addrspace(1) }] [{ ptr addrspace(1), ptr addrspace(1), ptr addrspace(1), i32, ptr addrspace(1) } { ptr addrspace(1) @g, ptr addrspace(1) @note, ptr addrspace(1) @note, i32 1, ptr addrspace(1) null }], section "llvm.metadata"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %old = atomicrmw add ptr addrspace(1) @g, i64 1 monotonic
  store i64 %old, ptr addrspace(1) %out
  %set = load i1, ptr addrspace(1) @flag
  store i1 true, ptr addrspace(1) @flag
  %wide = zext i1 %set to i64
  %out1 = getelementptr i64, ptr addrspace(1) %out, i64 1
  store i64 %wide, ptr addrspace(1) %out1
  %byte = load volatile i8, ptr addrspace(1) @neighbour
  %byte.wide = zext i8 %byte to i64
  %out2 = getelementptr i64, ptr addrspace(1) %out, i64 2
  store i64 %byte.wide, ptr addrspace(1) %out2
  ret void
}
