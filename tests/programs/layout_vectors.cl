// A vector of three elements takes the room of four.
//! launch show(1)
//! launch show(0)
global char before = 1;
global int3 triples[2] = {(int3)(1, 2, 3), (int3)(4, 5, 6)};
global struct {
    char tag;
    float3 position;
    uchar3 colour;
    short after;
    long2 wide;
} vertex = {'v', (float3)(1.5f, 2.5f, -3.5f), (uchar3)(250, 251, 252), -9, (long2)(1L << 40, -1)};

kernel void show(global long *out, int index) {
    triples[index] += (int3)(10, 20, 30);
    out[0] = triples[index].x + before++;
    out[1] = triples[index].z;
    out[2] = triples[1 - index].y;
    out[3] = vertex.tag + vertex.after;
    out[4] = (long)(vertex.position.z * 2);
    out[5] = vertex.colour.z++;
    out[6] = vertex.wide.x + vertex.wide.y;
}
