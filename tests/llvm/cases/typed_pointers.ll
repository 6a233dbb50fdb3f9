; Typed pointers, arithmetic nested in constants, and a gap where a numbered global was.
; VERSIONS: 15
; ARGUMENTS: __unnamed_0 pair
; RUN: 7 4 1 20
; RUN: 8 4 1 21
%pair = type { i32, [3 x i64] }
@0 = internal addrspace(1) global i64 7
@1 = internal addrspace(2) constant i64 1
@pair = addrspace(1) global %pair { i32 1, [3 x i64] [i64 10, i64 20, i64 30] }

; CHECK: define spir_kernel void @k(i64 addrspace(1)* %0, i8 addrspace(1)* %{{.*}}, i8 addrspace(1)* %
define spir_kernel void @k(i64 addrspace(1)* %0) {
  %2 = atomicrmw add i64 addrspace(4)* addrspacecast (i64 addrspace(1)* @0 to i64 addrspace(4)*), i64 1 monotonic
  store i64 %2, i64 addrspace(1)* %0
  %3 = getelementptr i64, i64 addrspace(1)* %0, i64 1
  store i64 lshr (i64 sub (i64 ptrtoint (i64 addrspace(1)* getelementptr (%pair, %pair addrspace(1)* @pair, i64 0, i32 1, i64 1) to i64), i64 ptrtoint (%pair addrspace(1)* @pair to i64)), i64 2), i64 addrspace(1)* %3
  %4 = load i64, i64 addrspace(2)* @1
  %5 = getelementptr i64, i64 addrspace(1)* %0, i64 2
  store i64 %4, i64 addrspace(1)* %5
  %6 = getelementptr %pair, %pair addrspace(4)* addrspacecast (%pair addrspace(1)* @pair to %pair addrspace(4)*), i64 0, i32 1, i64 %4
  %7 = bitcast i64 addrspace(4)* %6 to i32 addrspace(4)*
  %8 = atomicrmw add i32 addrspace(4)* %7, i32 1 monotonic
  %9 = zext i32 %8 to i64
  %10 = getelementptr i64, i64 addrspace(1)* %0, i64 3
  store i64 %9, i64 addrspace(1)* %10
  ret void
}

; CHECK: !{void (i64 addrspace(1)*, i8 addrspace(1)*, i8 addrspace(1)*)* @k, !"kernel"}
!notes = !{!0}
!0 = !{void (i64 addrspace(1)*)* @k, !"kernel"}
