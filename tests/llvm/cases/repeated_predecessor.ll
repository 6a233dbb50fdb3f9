; A phi that lists a block twice needs the identical value, made after the allocas.
; VERSIONS: 19 22
; ARGUMENTS: table
@table = addrspace(1) global [4 x i64] [i64 1, i64 2, i64 3, i64 4]

; CHECK: %slot = alloca i32
; CHECK-NEXT: %[[THIRD:.*]] = getelementptr {{.*}}, i64 16
; CHECK: phi ptr addrspace(1) [ %[[THIRD]], %entry ], [ %[[THIRD]], %entry ], [ %ga.table
define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %slot = alloca i32
  switch i32 %n, label %other [
    i32 0, label %join
    i32 1, label %join
  ]
other:
  br label %join
join:
  %p = phi ptr addrspace(1) [ getelementptr (i8, ptr addrspace(1) @table, i64 16), %entry ], [ getelementptr (i8, ptr addrspace(1) @table, i64 16), %entry ], [ @table, %other ]
  %v = load i64, ptr addrspace(1) %p
  store i64 %v, ptr addrspace(1) %out
  ret void
}
