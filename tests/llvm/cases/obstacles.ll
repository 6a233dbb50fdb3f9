; Whatever is not understood keeps its global, and what is tied to that.
; VERSIONS: 19 22
; KEPT: 'at_start' stays program-scope because it is used through 'initializer'
; KEPT: 'block' stays program-scope because it has a use that must be a constant in 'k'
; KEPT: 'difference' stays program-scope because it has arithmetic on an address
; KEPT: 'in_assembly' stays program-scope because it has a use that must be a constant in 'k'
; KEPT: 'left' stays program-scope because an initialiser links it to 'difference'
; KEPT: 'narrow' stays program-scope because it has an address converted to an integer of another
; KEPT: 'per_thread' stays program-scope because it has thread-local storage
; KEPT: 'right' stays program-scope because an initialiser links it to 'difference'
; KEPT: 'seen_locally' stays program-scope because it has its address in a variable of another
; KEPT: 'to_local' stays program-scope because it has an initialiser that holds an address outside
; KEPT: 'vtable' stays program-scope because its initialiser holds the address of the function 'f'
; ARGUMENTS: fine
@left = addrspace(1) global i64 0
@right = addrspace(1) global i64 0
@difference = addrspace(1) global i64 sub (i64 ptrtoint (ptr addrspace(1) @left to i64), i64 ptrtoint (ptr addrspace(1) @right to i64))
@narrow = addrspace(1) global i32 ptrtoint (ptr addrspace(1) @narrow to i32)
@per_thread = thread_local addrspace(1) global i64 0
@in_assembly = addrspace(1) global i64 0
@seen_locally = addrspace(1) global i64 0
@shared = addrspace(3) global ptr addrspace(1) @seen_locally
@to_local = addrspace(1) global ptr addrspace(3) @shared
@vtable = addrspace(2) constant ptr @f
@block = addrspace(1) global i64 0
@at_start = addrspace(1) global i64 0
@fine = addrspace(1) global i64 0

define spir_func void @f() {
  ret void
}

define spir_kernel void @k() {
  call void asm "", "i"(ptr addrspace(1) @in_assembly)
  %size = call i32 @__get_kernel_work_group_size_impl(ptr addrspace(1) @block)
  store i64 1, ptr addrspace(1) @fine
  ret void
}
declare i32 @__get_kernel_work_group_size_impl(ptr addrspace(1))

define spir_kernel void @initializer() {
  store i64 1, ptr addrspace(1) @at_start
  ret void
}
!spirv.ExecutionMode = !{!0}
!0 = !{ptr @initializer, i32 33}
