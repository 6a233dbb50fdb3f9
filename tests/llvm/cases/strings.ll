; `@`, `;` and brackets inside strings and quoted names are data, and so are our own names.
; VERSIONS: 19 22
; ARGUMENTS: $lambda a"b;@(c back\slash g
; RUN: 3 64 12
@g = addrspace(1) global i64 1, section "@unused, align 64"
@"a\22b;@(c" = addrspace(1) global i64 2
@$lambda = addrspace(1) global i64 5
@"back\5Cslash" = addrspace(1) global i64 7
@unused = addrspace(1) global i64 0

define spir_func i64 @_ZN3$_0clEv() noinline {
  %five = load i64, ptr addrspace(1) @$lambda
  %seven = load i64, ptr addrspace(1) @"back\5Cslash"
  %sum = add i64 %five, %seven
  ret i64 %sum
}

; CHECK: store [8 x i8] c"@unused;", ptr %"@unused ("
define spir_kernel void @k(ptr addrspace(1) %ga.1) {
"@unused":
  %"@unused (" = alloca [8 x i8]
  store [8 x i8] c"@unused;", ptr %"@unused ("
  %ga.g_2 = load i64, ptr addrspace(1) @g
  %"}" = load i64, ptr addrspace(1) @"a\22b;@(c"
  %sum = add i64 %ga.g_2, %"}"
  store i64 %sum, ptr addrspace(1) %ga.1
  %at = load i8, ptr %"@unused ("
  %wide = zext i8 %at to i64
  %next = getelementptr i64, ptr addrspace(1) %ga.1, i64 1
  store i64 %wide, ptr addrspace(1) %next
  %twelve = call spir_func i64 @_ZN3$_0clEv()
  %last = getelementptr i64, ptr addrspace(1) %ga.1, i64 2
  store i64 %twelve, ptr addrspace(1) %last
  ret void
}
