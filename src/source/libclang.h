/* libclang.h: the parser's functions. It takes far longer to load than all the rest of Inlay, so that is done only when
 * there is C to parse. `libclang.getCursorType` is clang_getCursorType, and so on; to use another, add it to the list.
 */
#ifndef INLAY_SOURCE_LIBCLANG_H
#define INLAY_SOURCE_LIBCLANG_H

#include "base/arena.h"
#include "base/error.h"

#include <clang-c/Index.h>

// clang-format off
#define LIBCLANG_FUNCTIONS(X) \
    X(Cursor_Evaluate) \
    X(Cursor_getArgument) \
    X(Cursor_getNumArguments) \
    X(Cursor_getStorageClass) \
    X(Cursor_getVarDeclInitializer) \
    X(Cursor_hasVarDeclGlobalStorage) \
    X(Cursor_isBitField) \
    X(Cursor_isFunctionInlined) \
    X(Cursor_isNull) \
    X(EvalResult_dispose) \
    X(EvalResult_getAsDouble) \
    X(EvalResult_getAsLongLong) \
    X(EvalResult_getKind) \
    X(Type_visitFields) \
    X(createIndex) \
    X(disposeDiagnostic) \
    X(disposeString) \
    X(equalTypes) \
    X(getCString) \
    X(getCanonicalType) \
    X(getCursorBinaryOperatorKind) \
    X(getCursorExtent) \
    X(getCursorLinkage) \
    X(getCursorLocation) \
    X(getCursorReferenced) \
    X(getCursorResultType) \
    X(getCursorSpelling) \
    X(getCursorType) \
    X(getCursorUnaryOperatorKind) \
    X(getDiagnostic) \
    X(getDiagnosticLocation) \
    X(getDiagnosticSeverity) \
    X(getDiagnosticSpelling) \
    X(getExpansionLocation) \
    X(getNumDiagnostics) \
    X(getRangeEnd) \
    X(getRangeStart) \
    X(getTranslationUnitCursor) \
    X(getTypeSpelling) \
    X(isCursorDefinition) \
    X(isExpression) \
    X(isStatement) \
    X(isConstQualifiedType) \
    X(isVolatileQualifiedType) \
    X(Type_getSizeOf) \
    X(parseTranslationUnit2) \
    X(visitChildren)
// clang-format on

#define LIBCLANG_MEMBER(name) __typeof__(clang_##name) *(name);

extern struct Libclang {
    LIBCLANG_FUNCTIONS(LIBCLANG_MEMBER)
} libclang;

bool load_libclang(Error *err);

/* Copies the string and disposes of it. */
const char *take_string(Arena *arena, CXString string);

#endif
