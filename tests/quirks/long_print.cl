// LAUNCHES: 4
kernel void k(global int *launches) {
    for (int i = 0; i < 40; i++)
        printf("launch %d\n", *launches);
    ++*launches;
}
