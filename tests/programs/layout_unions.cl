// Unions initialised through different members, which leaves undefined padding.
//! launch show
//! launch show
typedef union {
    char letter;
    int number;
    float real;
    long wide[2];
} Value;
global Value values[3] = {{.letter = 'q'}, {.real = 1.5f}, {.wide = {-3, 4}}};
global struct {
    char tag;
    Value value;
    short after;
} tagged = {'t', {.number = 123456}, -7};

kernel void show(global long *out) {
    out[0] = values[0].letter++;
    out[1] = values[1].number++;
    out[2] = values[2].wide[0] * values[2].wide[1]++;
    out[3] = tagged.tag + tagged.value.number++ + tagged.after;
}
