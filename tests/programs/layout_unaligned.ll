; No stated alignment, and undefined padding. Clang always states an alignment.
;! excluded [llc spirv] the back end crashes on its initialisers
;! excluded [pocl as-is] PoCL at times crashes on these variables, which state no alignment
;! launch show -> 7 1099511627776 9 3 0
;! launch show -> 8 1099511627777 9 3 0
;! read b_wide -> i64 1099511627778
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

%padded = type { i8, [3 x i8], i32 }

@a_byte = addrspace(1) global i8 7
@b_wide = addrspace(1) global i64 1099511627776
@c_padded = addrspace(1) global %padded { i8 1, [3 x i8] undef, i32 9 }
@d_vector = addrspace(1) global <4 x i32> <i32 1, i32 2, i32 3, i32 4>

define spir_kernel void @show(i64 addrspace(1)* %out) {
  %byte = load i8, i8 addrspace(1)* @a_byte
  %next_byte = add i8 %byte, 1
  store i8 %next_byte, i8 addrspace(1)* @a_byte
  %wide = load i64, i64 addrspace(1)* @b_wide
  %next_wide = add i64 %wide, 1
  store i64 %next_wide, i64 addrspace(1)* @b_wide
  %field = load i32, i32 addrspace(1)* getelementptr (%padded, %padded addrspace(1)* @c_padded, i64 0, i32 2)
  %vector = load <4 x i32>, <4 x i32> addrspace(1)* @d_vector
  %element = extractelement <4 x i32> %vector, i32 2

  %word0 = zext i8 %byte to i64
  store i64 %word0, i64 addrspace(1)* %out
  %out1 = getelementptr i64, i64 addrspace(1)* %out, i64 1
  store i64 %wide, i64 addrspace(1)* %out1
  %word2 = zext i32 %field to i64
  %out2 = getelementptr i64, i64 addrspace(1)* %out, i64 2
  store i64 %word2, i64 addrspace(1)* %out2
  %word3 = zext i32 %element to i64
  %out3 = getelementptr i64, i64 addrspace(1)* %out, i64 3
  store i64 %word3, i64 addrspace(1)* %out3
  ret void
}
