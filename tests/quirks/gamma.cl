// Whether the gamma function of 30 is further from 29 factorial than OpenCL allows.
kernel void k(global int *out) {
    *out = abs_diff(as_int(tgamma(*out + 30.0f)), as_int(8.841761993739701e30f)) > 16;
}
