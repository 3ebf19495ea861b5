#include "laplace/plain_network.h"

#include <stdio.h>
#include <string.h>

static pentad_status check_cell(const plain_network *net, int64_t cell)
{
    const pentad_laplace_domain *domain = net->domain;
    const double k = plain_value(&net->conductivity, cell);
    if (!(isfinite(k) && k >= 0))
        return pentad_laplace_refuse_value(domain, cell, "conductivity", k,
                                           "use a finite number, 0 or more");

    const double held = plain_value(&net->fixed_values, cell);
    if (plain_is_fixed(net, cell)) {
        if (isfinite(held)) return PENTAD_OK;
        return pentad_laplace_refuse_value(domain, cell, "fixed", held,
                                           "a fixed cell's value is finite");
    }
    if (net->fixed_values.array && !isnan(held))
        return pentad_laplace_refuse_value(domain, cell, "fixed", held,
                                           "the domain leaves that cell free");

    const double source = plain_value(&net->source, cell);
    if (k == 0 || isfinite(source)) return PENTAD_OK;
    return pentad_laplace_refuse_value(domain, cell, "source", source, "use a finite number");
}

static pentad_status check_side(const plain_network *net, int side)
{
    const int64_t stride = net->stride[side / 2], extent = net->extent[side / 2];
    for (int64_t face = 0; face < net->cells / extent; face++) {
        const int64_t layer = side % 2 ? extent - 1 : 0;
        const int64_t cell = (face / stride * extent + layer) * stride + face % stride;
        const double transfer = plain_value(&net->transfer[side], face);
        const double value = plain_value(&net->side_values[side], face);
        const bool transfer_is_good = isfinite(transfer) && transfer >= 0;
        if ((transfer_is_good && isfinite(value)) || !plain_is_free(net, cell)) continue;

        char name[48];
        snprintf(name, sizeof name, "the %s of side %s at cell ",
                 transfer_is_good ? "value" : "transfer", pentad_laplace_side_name(side));
        return pentad_laplace_refuse_value(
            net->domain, cell, name, transfer_is_good ? value : transfer,
            transfer_is_good ? "use a finite number" : "use a finite number, 0 or more");
    }
    return PENTAD_OK;
}

static pentad_status check_values(const plain_network *net)
{
    for (int64_t cell = 0; cell < net->cells; cell++) PENTAD_TRY(check_cell(net, cell));
    for (int side = 0; side < net->sides; side++) PENTAD_TRY(check_side(net, side));
    return PENTAD_OK;
}

static plain_values stage(pentad_call *call, pentad_laplace_values values)
{
    return (plain_values){values.constant, pentad_call_input(call, values.array, PENTAD_FLOAT64)};
}

plain_network pentad_plain_network(pentad_call *call, const pentad_laplace_domain *domain,
                                   const pentad_laplace_load *load)
{
    const double *spacing = domain->spacing;
    plain_network net = {.domain = domain, .sides = 2 * domain->rank, .cells = 1};
    net.volume = (wide)spacing[0] * spacing[1] * spacing[2];
    for (int axis = 0; axis < 3; axis++) {
        net.extent[axis] = pentad_laplace_extent(domain, axis);
        net.stride[axis] = net.cells;
        net.cells *= net.extent[axis];
        net.area[axis] = net.volume / spacing[axis];
        net.area_over_length[axis] = net.area[axis] / spacing[axis];
    }

    net.conductivity = stage(call, domain->conductivity);
    net.source = stage(call, load->source);
    net.fixed_marks = stage(call, (pentad_laplace_values){NAN, domain->fixed});
    net.fixed_values = load->fixed && load->fixed == domain->fixed
                           ? net.fixed_marks
                           : stage(call, (pentad_laplace_values){0, load->fixed});
    for (int side = 0; side < net.sides; side++) {
        net.transfer[side] = stage(call, domain->transfer[side]);
        net.side_values[side] = stage(call, load->sides[side]);
    }
    if (call->status == PENTAD_OK) call->status = check_values(&net);
    return net;
}

plain_flood pentad_plain_flood_begin(pentad_call *call, const plain_network *net)
{
    plain_flood flood;
    flood.seen = pentad_call_scratch(call, net->cells, sizeof *flood.seen);
    flood.region = pentad_call_scratch(call, net->cells, sizeof *flood.region);
    if (call->status == PENTAD_OK) memset(flood.seen, 0, (size_t)net->cells * sizeof *flood.seen);
    return flood;
}

int64_t pentad_plain_flood(const plain_network *net, int64_t first, const plain_flood *flood)
{
    int64_t count = 0;
    flood->seen[first] = true;
    flood->region[count++] = (int32_t)first;
    for (int64_t next = 0; next < count; next++) {
        for (int side = 0; side < net->sides; side++) {
            const int64_t other = plain_face_of(net, flood->region[next], side).neighbor;
            if (other < 0 || flood->seen[other]) continue;
            flood->seen[other] = true;
            flood->region[count++] = (int32_t)other;
        }
    }
    return count;
}
