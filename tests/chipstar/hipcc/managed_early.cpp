int bump_in_other_file();

static const int seen = bump_in_other_file();

int seen_before_main() { return seen; }
