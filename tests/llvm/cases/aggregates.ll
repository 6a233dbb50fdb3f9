; An aggregate constant cannot hold a local value, wherever it stands.
; VERSIONS: 19 22
; ARGUMENTS: a b
; RUN: 1 2 2 9
%"odd}name" = type { i32, ptr addrspace(1) }
@a = addrspace(1) global i64 1
@b = addrspace(1) global i64 2

define spir_func i64 @second(%"odd}name" %pair, [2 x ptr addrspace(1)] %list) noinline {
  %p = extractvalue [2 x ptr addrspace(1)] %list, 1
  %v = load i8, ptr addrspace(1) %p
  %wide = zext i8 %v to i64
  ret i64 %wide
}

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %slot = alloca { i8, { ptr addrspace(1), i64 } }
  store { i8, { ptr addrspace(1), i64 } } { i8 3, { ptr addrspace(1), i64 } { ptr addrspace(1) @a, i64 9 } }, ptr %slot
  %field = getelementptr i8, ptr %slot, i64 8
  %pa = load ptr addrspace(1), ptr %field
  %va = load i64, ptr addrspace(1) %pa
  store i64 %va, ptr addrspace(1) %out
  %vb = call spir_func i64 @second(%"odd}name" noundef { i32 0, ptr addrspace(1) @a }, [2 x ptr addrspace(1)] [ptr addrspace(1) @a, ptr addrspace(1) @b])
  %out1 = getelementptr i64, ptr addrspace(1) %out, i64 1
  store i64 %vb, ptr addrspace(1) %out1
  %is_one = icmp eq i64 %va, 1
  br i1 %is_one, label %then, label %join
then:
  store volatile i64 0, ptr addrspace(1) @a
  br label %join
join:
  %chosen = phi %"odd}name" [ { i32 0, ptr addrspace(1) @a }, %entry ], [ { i32 0, ptr addrspace(1) @b }, %then ]
  %pc = extractvalue %"odd}name" %chosen, 1
  %byte = load i8, ptr addrspace(1) %pc
  %vc = zext i8 %byte to i64
  %out2 = getelementptr i64, ptr addrspace(1) %out, i64 2
  store i64 %vc, ptr addrspace(1) %out2
  %last = getelementptr i8, ptr %slot, i64 16
  %nine = load i64, ptr %last
  %out3 = getelementptr i64, ptr addrspace(1) %out, i64 3
  store i64 %nine, ptr addrspace(1) %out3
  ret void
}
