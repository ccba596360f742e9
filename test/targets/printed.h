/* Runs hand-built nodes through the back ends that print source. */
#ifndef WEFT_TEST_TARGETS_PRINTED_H
#define WEFT_TEST_TARGETS_PRINTED_H

#include "targets/lab.h"

/* They compile without warnings, and GCC's code also traps on undefined behaviour. */
LabRunner run_with_gcc, run_with_clang;

/* In one thread on the stand-in for CUDA if that is the target, and else on the default OpenCL device. */
LabRunner run_on_device;

/* The kernel's parameters are all pointers, and their memory goes to the device and back. */
void launch_on_device(const Kernel *kernel, int blocks, int shared_bytes, const Bytes *memory);
wf_status try_on_device(const Kernel *kernel, int blocks, int shared_bytes, const Bytes *memory);

const char *print_kernel(const Kernel *kernel);

#endif
