; LLVM gives each i1 of an aggregate a byte, and Mesa would give it four.
;! excluded [llvm15] it is written with opaque pointers
;! excluded [spirv] the layout is lost in translation, and such a global is refused
;! launch show -> 0 1 7 0
;! launch show -> 1 1 7 0
target triple = "spir64-unknown-unknown"

@flags = addrspace(1) global [4 x i1] [i1 false, i1 true, i1 false, i1 true], align 4
@record = addrspace(1) global { i1, i8, i32 } { i1 false, i8 5, i32 7 }, align 4

define spir_kernel void @show(ptr addrspace(1) %out) {
  %first = load i1, ptr addrspace(1) @flags
  store i1 true, ptr addrspace(1) @flags
  %second = load i1, ptr addrspace(1) getelementptr ([4 x i1], ptr addrspace(1) @flags, i64 0, i64 1)
  %field = getelementptr { i1, i8, i32 }, ptr addrspace(1) @record, i64 0, i32 2
  %number = load i32, ptr addrspace(1) %field
  %a = zext i1 %first to i64
  %b = zext i1 %second to i64
  %c = zext i32 %number to i64
  store i64 %a, ptr addrspace(1) %out
  %out1 = getelementptr i64, ptr addrspace(1) %out, i64 1
  store i64 %b, ptr addrspace(1) %out1
  %out2 = getelementptr i64, ptr addrspace(1) %out, i64 2
  store i64 %c, ptr addrspace(1) %out2
  ret void
}
