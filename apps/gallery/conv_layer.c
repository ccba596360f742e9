/* A convolution layer, compiled for the shape of its weights. */
#include "app.h"

static void define_layer(wf_context *wf, int inputs, int kernel_width, int kernel_height)
{
    wf_parsef(wf,
              "input src(c, x, y, n): f32; input weights(o, c, x, y): f32; input bias(o): f32;"
              "rdom r(0, %d, 0, %d, 0, %d);"
              "conv(o, x, y, n) = bias(o);"
              "conv(o, x, y, n) += weights(o, r.x, r.y, r.z) * src(r.x, x + r.y, y + r.z, n);"
              "relu(o, x, y, n) = max(conv(o, x, y, n), 0);"
              "output relu;",
              inputs, kernel_width, kernel_height);
}

/* Twelve vectors of sums stay in registers. Known strides turn their operands' addresses into constant offsets. */
static void schedule_for_cpu(wf_context *wf, int inputs, int outputs)
{
    wf_dim_set_stride(wf_func_find(wf, "src"), 1, inputs);
    wf_dim_set_stride(wf_func_find(wf, "weights"), 1, outputs);
    wf_parse(wf, "let v = lanes(f32);"
                 "relu.tile(o, x, oi, xi, 3 * v, 4).reorder(oi, xi, x, y, o).vectorize(oi, v).unroll(oi).unroll(xi);"
                 "relu.fuse(o, n, task).parallel(task);"
                 "conv.compute_at(relu, x).vectorize(o, v).unroll(o).unroll(x);"
                 "conv.update().reorder(o, x, y, r.x, r.y, r.z).vectorize(o, v).unroll(o).unroll(x);");
}

static wf_buffer *apply(wf_buffer *const *files)
{
    wf_buffer *src = files[0], *weights = files[1], *bias = files[2];
    if (wf_buffer_rank(src) != 4 || wf_buffer_rank(weights) != 4 || wf_buffer_rank(bias) != 1)
        fail("SRC and WEIGHTS must have four dimensions, and BIAS one; --help has their shapes");
    int outputs = wf_buffer_extent(weights, 0), inputs = wf_buffer_extent(weights, 1);
    if (wf_buffer_extent(src, 0) != inputs || wf_buffer_extent(bias, 0) != outputs)
        fail("WEIGHTS go from %d channels to %d, but SRC has %d and BIAS has %d", inputs, outputs,
             wf_buffer_extent(src, 0), wf_buffer_extent(bias, 0));
    int kernel_width = wf_buffer_extent(weights, 2), kernel_height = wf_buffer_extent(weights, 3);
    int width = wf_buffer_extent(src, 1) - kernel_width + 1, height = wf_buffer_extent(src, 2) - kernel_height + 1;
    if (width < 1 || height < 1)
        fail("SRC is smaller than the kernel of %d x %d", kernel_width, kernel_height);

    wf_context *wf = wf_context_new();
    define_layer(wf, inputs, kernel_width, kernel_height);
    if (on_gpu())
        read_schedule(wf);
    else
        schedule_for_cpu(wf, inputs, outputs);
    compile(wf);
    return run(keep(wf_buffer_new(WF_F32, outputs, width, height, wf_buffer_extent(src, 3))), src, weights, bias);
}

const App app = {"conv_layer",
                 {"SRC.npy", "WEIGHTS.npy", "BIAS.npy"},
                 "A convolution layer without padding, with bias and ReLU, on float32 arrays of these shapes:\n"
                 "  SRC (batch, height, width, inputs), WEIGHTS (height, width, inputs, outputs), BIAS (outputs)",
                 apply};
