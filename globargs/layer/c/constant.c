#include "constant.h"

enum { HEADER_WORDS = 5, SPEC_ID = 1 };
enum { TYPE_INT = 21, TYPE_FLOAT, SPEC_TRUE = 48, SPEC_FALSE, SPEC_CONSTANT, DECORATE = 71 };

/* How the instructions that matter here start. Each has at least two operands. */
typedef struct {
    uint16_t opcode, length;
    union {
        struct {
            uint32_t target, kind, value;
        } decoration;
        struct {
            uint32_t type, id;
        } constant;
        struct {
            uint32_t id, width;
        } type;
    };
} Instruction;

/* Operands that it does not have are zero. */
static bool next(Reader *reader, Instruction *each) {
    *each = (Instruction){0};
    if (reader->rest.size < 4)
        return false;
    memcpy(each, reader->rest.data, 4);
    Span whole = take(reader, 4 * each->length);
    if (whole.size)
        memcpy(each, whole.data, whole.size < sizeof *each ? whole.size : sizeof *each);
    return whole.size;
}

size_t constant_size(Buffer module, uint32_t id) {
    Reader start = {.rest = {module.data, module.size}};
    take(&start, 4 * HEADER_WORDS);
    Instruction each;
    uint32_t constant = 0, type = 0;
    for (Reader reader = start; !type && next(&reader, &each);) {
        if (each.opcode == DECORATE && each.decoration.kind == SPEC_ID && each.decoration.value == id)
            constant = each.decoration.target;
        if (each.opcode >= SPEC_TRUE && each.opcode <= SPEC_CONSTANT && each.constant.id == constant)
            type = each.constant.type;
    }
    if (type && each.opcode != SPEC_CONSTANT)
        return 1;
    for (Reader reader = start; type && next(&reader, &each);)
        if ((each.opcode == TYPE_INT || each.opcode == TYPE_FLOAT) && each.type.id == type)
            return each.type.width / 8;
    return 0;
}
