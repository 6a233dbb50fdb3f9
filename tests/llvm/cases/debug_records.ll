; Debug info that names a global is no use of it, does not dangle, and is not dropped.
; VERSIONS: 15 19 22
; ARGUMENTS:
@g = addrspace(1) global i32 1, !dbg !7

; CHECK: define spir_kernel void @k(ptr addrspace(1) %out) !dbg
; CHECK: {{dbg.value}}({{.*}}undef
define spir_kernel void @k(ptr addrspace(1) %out) !dbg !3 {
  call void @llvm.dbg.value(metadata ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 2), metadata !5, metadata !DIExpression()), !dbg !6
  ret void
}
declare void @llvm.dbg.value(metadata, metadata, metadata)

; CHECK: !DIGlobalVariable(name: "g"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!notes = !{!10}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug, globals: !{!7})
!1 = !DIFile(filename: "a@g.hip", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "p", scope: !3, file: !1, type: !9)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIGlobalVariableExpression(var: !8, expr: !DIExpression())
!8 = distinct !DIGlobalVariable(name: "g", scope: !0, file: !1, type: !9, isDefinition: true)
!9 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!10 = !{ptr addrspace(1) @g, !"note"}
