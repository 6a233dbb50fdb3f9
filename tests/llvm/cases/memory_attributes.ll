; A promise not to touch arguments becomes false. The group is shared, so it is cloned.
; VERSIONS: 19 22
; ARGUMENTS: total
; RUN: 8
; RUN: 11
@total = addrspace(1) global i64 5

; CHECK: define internal spir_func void @add(ptr addrspace(1) %{{.*}}) #[[WEAKER:[0-9]+]]
define spir_func void @add() #0 {
  %old = load i64, ptr addrspace(1) @total
  %new = add i64 %old, 3
  store i64 %new, ptr addrspace(1) @total
  ret void
}

; CHECK: define spir_func void @untouched() #[[ORIGINAL:[0-9]+]]
define spir_func void @untouched() #0 {
  ret void
}

; CHECK: call spir_func void @add(ptr addrspace(1) %{{[^)]*}}){{$}}
define spir_kernel void @k(ptr addrspace(1) %out) {
  call spir_func void @add() #1
  %now = load i64, ptr addrspace(1) @total
  store i64 %now, ptr addrspace(1) %out
  ret void
}

; CHECK-DAG: attributes #[[WEAKER]] = { noinline nounwind willreturn "memory(none)"="kept" }
; CHECK-DAG: attributes #[[ORIGINAL]] = { noinline nounwind willreturn memory(readwrite, argmem: none)
attributes #0 = { noinline nounwind willreturn memory(readwrite, argmem: none) "memory(none)"="kept" }
attributes #1 = { memory(readwrite, argmem: none) }
