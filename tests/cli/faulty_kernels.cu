// Small programs with the classic faults, for test_compare_kernels.py to diagnose.
//
//     faulty_kernels sweep|count|forces FAULT N < input > output
//
// Input and output are raw. The fault "none" gives the mended program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 16, BLOCK = 256 };

static const char *fault;

static bool has(const char *name)
{
    return strcmp(fault, name) == 0;
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

template <typename T> static T *device_zeros(size_t count)
{
    T *values;
    check(cudaMalloc(&values, count * sizeof(T)));
    check(cudaMemset(values, 0, count * sizeof(T)));
    return values;
}

template <typename T> static T *read_input(size_t *count)
{
    static T host[1 << 21];
    *count = fread(host, sizeof(T), sizeof host / sizeof *host, stdin);
    T *values = device_zeros<T>(*count);
    check(cudaMemcpy(values, host, *count * sizeof(T), cudaMemcpyHostToDevice));
    return values;
}

static void write_output(const void *values, size_t size, size_t copied)
{
    void *host = calloc(size, 1);
    check(cudaMemcpy(host, values, copied, cudaMemcpyDeviceToHost));
    fwrite(host, 1, size, stdout);
    free(host);
}

// ---- One Jacobi sweep of an N x N grid of doubles ----

__device__ static double cell(const double *u, int n, int y, int x)
{
    return x >= 0 && x < n && y >= 0 && y < n ? u[y * n + x] : 0;
}

__global__ static void sweep_plainly(const double *u, int n, double *next)
{
    const int x = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = (int)(blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= n || y >= n) return;
    next[y * n + x] = (cell(u, n, y, x - 1) + cell(u, n, y - 1, x) + cell(u, n, y, x + 1) +
                       cell(u, n, y + 1, x)) /
                      4;
}

__global__ static void sweep_tiles(const double *u, int n, bool has_halo, double *next)
{
    __shared__ double tile[TILE + 2][TILE + 2];
    const int i = (int)threadIdx.y + 1, j = (int)threadIdx.x + 1;
    const int y = (int)blockIdx.y * TILE + i - 1, x = (int)blockIdx.x * TILE + j - 1;
    tile[i][j] = cell(u, n, y, x);
    if (i == 1) tile[0][j] = has_halo ? cell(u, n, y - 1, x) : 0;
    if (j == 1) tile[i][0] = has_halo ? cell(u, n, y, x - 1) : 0;
    if (i == TILE) tile[i + 1][j] = has_halo ? cell(u, n, y + 1, x) : 0;
    if (j == TILE) tile[i][j + 1] = has_halo ? cell(u, n, y, x + 1) : 0;
    __syncthreads();
    if (x < n && y < n)
        next[y * n + x] = (tile[i][j - 1] + tile[i][j + 1] + tile[i - 1][j] + tile[i + 1][j]) / 4;
}

// A block takes a stretch of one row. Without the barrier, a warp's outer threads read too soon.
__global__ static void sweep_rows(const double *u, int n, bool has_barrier, double *next)
{
    __shared__ volatile double row[BLOCK + 2];
    const int j = (int)threadIdx.x + 1, y = (int)blockIdx.y, x = (int)blockIdx.x * BLOCK + j - 1;
    row[j] = cell(u, n, y, x);
    if (j == 1) row[0] = cell(u, n, y, x - 1);
    if (j == BLOCK) row[j + 1] = cell(u, n, y, x + 1);
    if (has_barrier) __syncthreads();
    const double beside = row[j - 1] + row[j + 1];
    if (x < n) next[y * n + x] = (beside + cell(u, n, y - 1, x) + cell(u, n, y + 1, x)) / 4;
}

static dim3 block_without_its_constructor(unsigned side)
{
#pragma nv_diag_suppress 174 // NOLINT(clang-diagnostic-unknown-pragmas)
#pragma GCC diagnostic ignored "-Wunused-value"
    const dim3 block = (side, side); // NOLINT(clang-diagnostic-unused-value): that is the fault.
    return block;
}

static void sweep(int n)
{
    size_t count;
    const double *u = read_input<double>(&count);
    double *next = device_zeros<double>(count);
    const unsigned tiles = has("rounded-down") ? n / TILE : (n + TILE - 1) / TILE;
    const dim3 grid(tiles, tiles), block(TILE, TILE);
    if (has("comma"))
        sweep_plainly<<<grid, block_without_its_constructor(TILE)>>>(u, n, next);
    else if (has("huge-block"))
        sweep_plainly<<<1, dim3(n, n)>>>(u, n, next);
    else if (has("no-barrier") || has("barrier"))
        sweep_rows<<<dim3((n + BLOCK - 1) / BLOCK, n), BLOCK>>>(u, n, has("barrier"), next);
    else
        sweep_tiles<<<grid, block>>>(u, n, !has("no-halo"), next);
    write_output(next, count * sizeof *next,
                 count * (has("sizeof") ? sizeof(float) : sizeof *next));
}

// ---- How many of some int64 ids fall in each of N cells ----

__global__ static void count_ids(const long long *ids, size_t count, bool is_atomic, int *counts)
{
    const size_t k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k >= count) return;
    if (is_atomic)
        atomicAdd(&counts[ids[k]], 1);
    else
        counts[ids[k]]++;
}

static void count(int cells)
{
    size_t points;
    const long long *ids = read_input<long long>(&points);
    int *counts = device_zeros<int>(cells);
    count_ids<<<(points + BLOCK - 1) / BLOCK, BLOCK>>>(ids, points, !has("no-atomic"), counts);
    write_output(counts, cells * sizeof *counts, cells * sizeof *counts);
}

// ---- The accelerations of N bodies of m, x, y, z in float32, softened by 0.01 ----

__global__ static void pull(const float4 *bodies, int n, float3 *accelerations)
{
    __shared__ float4 tile[BLOCK];
    const int i = (int)(blockIdx.x * BLOCK + threadIdx.x);
    const float4 own = bodies[min(i, n - 1)];
    float3 sum = {0, 0, 0};
    for (int first = 0; first < n; first += BLOCK) {
        const int loaded = first + (int)threadIdx.x;
        tile[threadIdx.x] = loaded < n ? bodies[loaded] : float4{0, 0, 0, 0};
        __syncthreads();
        for (const float4 &other : tile) {
            const float3 d = {other.y - own.y, other.z - own.z, other.w - own.w};
            const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1e-4f);
            const float weight = other.x * inverse * inverse * inverse;
            sum = {sum.x + weight * d.x, sum.y + weight * d.y, sum.z + weight * d.z};
        }
        __syncthreads();
    }
    if (i < n) accelerations[i] = sum;
}

static void forces(int n)
{
    size_t count;
    const float4 *bodies = read_input<float4>(&count);
    float3 *out = device_zeros<float3>(n);
    const int blocks = has("rounded-down") ? n / BLOCK : (n + BLOCK - 1) / BLOCK;
    pull<<<blocks, BLOCK>>>(bodies, n, out);
    write_output(out, n * sizeof *out, n * sizeof *out);
}

int main(int argc, char **argv)
{
    if (argc != 4) return 2;
    fault = argv[2];
    const int n = (int)strtol(argv[3], NULL, 10);
    (strcmp(argv[1], "sweep") == 0 ? sweep : strcmp(argv[1], "count") == 0 ? count : forces)(n);
    return 0;
}
