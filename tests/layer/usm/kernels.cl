typedef struct {
    global uchar *to;
    global const uchar *from;
} Link;

kernel void mix(global uchar *to, global const uchar *from, uchar salt) {
    size_t i = get_global_id(0);
    to[i] = to[i] * 3 + from[i] + salt;
}

kernel void mix_linked(global const Link *link, uchar salt) {
    size_t i = get_global_id(0);
    link->to[i] = link->to[i] * 3 + link->from[i] + salt;
}

kernel void mix_by_value(Link link, uchar salt) {
    size_t i = get_global_id(0);
    link.to[i] = link.to[i] * 3 + link.from[i] + salt;
}

kernel void from_one(global uchar *array) { array[get_global_id(0) + 1]++; }

kernel void count(volatile global int *total) { atomic_inc(total); }
