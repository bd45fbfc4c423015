/* The finder for many dimensions. One pass measures each pair of points once, fills the lists of
 * both, and keeps the least value between any two zones of points. Quests then measure again only
 * where that table leaves hope. */
#include "points/finder.h"

#include "points/panels.h"

enum {
    /* The table has at most this many entries a point; zones grow to keep it so. */
    TABLE_ENTRIES_PER_POINT = 16,
    /* A task is a pair of tiles. Larger tiles read memory less often; smaller ones cancel sooner,
     * and give more workers something to do. */
    MAX_TILE_PANELS = 16,
    TILE_BYTES = 400 << 10,
    TILES_PER_WORKER = 8
};

/* Float32 is too coarse for a point if its rounding is above this share of its neighbours'
 * distance, and for a cloud if that holds for more than COARSE_POINTS of it. */
static const double COARSE_ROUNDING = 1.0 / 64;
static const double COARSE_POINTS = 1.0 / 32;

struct tile_finder {
    struct finder finder;
    struct panels panels;
    int zone_shift; /* a zone is 2^zone_shift panels */
    int64_t zones;
    int32_t *table;            /* for each pair of zones, as floor entries */
    int32_t *panel_components; /* MIXED where there are several */
    int32_t *least_ids;        /* of each panel, if filter values are exact */
};

/* In round r, tile i meets tile i ^ r. So no two tasks share a list, and near tiles meet first. */
struct pass {
    struct tile_finder *self;
    int64_t tile_panels, tiles;
    int64_t (*meetings)[2];
    double *keys;
    char *bars;
};

static int32_t *table_entry(const struct tile_finder *self, int64_t a, int64_t b)
{
    return &self->table[(a >> self->zone_shift) * self->zones + (b >> self->zone_shift)];
}

static double measure(const struct tile_finder *self, struct block *block, int64_t panel,
                      int64_t worker)
{
    block->panel = packed_panel(&self->panels, panel);
    block->column_count = panel_size(&self->panels, panel);
    self->finder.workers[worker].evaluated += block->row_count * block->column_count;
    return self->panels.kernels->measure(block);
}

static struct side side_of(const struct pass *pass, int64_t panel)
{
    const struct panels *panels = &pass->self->panels;
    const int length = pass->self->finder.lists.length;
    const int32_t first = panel_start(panels, panel);
    return (struct side){first, length, pass->keys + (int64_t)first * length,
                         pass->bars + (size_t)panel * PANEL * panels->kernels->real_size};
}

static void meet(const struct pass *pass, const int64_t tiles[2], int64_t worker)
{
    const struct tile_finder *self = pass->self;
    const struct panels *panels = &self->panels;
    struct block *block = self->finder.workers[worker].scratch;
    const int64_t row_end = panels->divide ? panels->divide : panels->count;
    const int64_t first_column = MAX(tiles[1] * pass->tile_panels, panels->divide);
    const int64_t column_end = MIN((tiles[1] + 1) * pass->tile_panels, panels->count);
    for (int64_t a = tiles[0] * pass->tile_panels;
         a < MIN((tiles[0] + 1) * pass->tile_panels, row_end); a++) {
        const struct side rows = side_of(pass, a);
        set_block_rows(panels, rows.first, panel_size(panels, a), block);
        for (int64_t b = MAX(a, first_column); b < column_end; b++) {
            const double least = measure(self, block, b, worker);
            const struct side columns = side_of(pass, b);
            panels->kernels->enter(block, least, &rows, a == b ? NULL : &columns);
            int32_t *entry = table_entry(self, a, b);
            *entry = MAX(*entry, floor_entry(least));
        }
    }
}

static void hold_meetings(void *argument, struct span span)
{
    const struct pass *pass = argument;
    for (int64_t i = span.begin; i < span.end; i++)
        meet(pass, pass->meetings[i], span.worker);
}

/* Across a divide, the tiles of one side pass those of the other in turn. A tile that the divide
 * runs through belongs to both, with different panels. */
static int64_t plan_round(const struct pass *pass, int64_t round)
{
    const struct panels *panels = &pass->self->panels;
    const int64_t left = divide_up(panels->divide, pass->tile_panels);
    const int64_t first_right = panels->divide / pass->tile_panels;
    const int64_t right = pass->tiles - first_right;
    int64_t count = 0;
    for (int64_t tile = 0; tile < (left ? left : pass->tiles); tile++) {
        const int64_t other = left ? first_right + (tile + round) % MAX(left, right) : tile ^ round;
        pass->meetings[count][0] = tile;
        pass->meetings[count][1] = other;
        count += tile <= other && other < pass->tiles;
    }
    return count;
}

static int64_t count_rounds(const struct pass *pass)
{
    const int64_t divide = pass->self->panels.divide;
    if (divide)
        return MAX(divide_up(divide, pass->tile_panels), pass->tiles - divide / pass->tile_panels);
    int64_t rounds = 1;
    while (rounds < pass->tiles)
        rounds *= 2;
    return rounds;
}

static clustr_status start_pass(clustr_context *context, struct pass *pass)
{
    struct tile_finder *self = pass->self;
    const struct panels *panels = &self->panels;
    const int64_t n = self->finder.cloud.n;
    while (pow((double)(panels->count >> self->zone_shift), 2) >
           TABLE_ENTRIES_PER_POINT * (double)n)
        self->zone_shift++;
    const int64_t zone_panels = INT64_C(1) << self->zone_shift;
    self->zones = divide_up(panels->count, zone_panels);
    ALLOCATE(context, self->table, self->zones * self->zones);
    for (int64_t i = 0; i < self->zones * self->zones; i++)
        self->table[i] = floor_entry(INFINITY);
    ALLOCATE(context, self->panel_components, panels->count);

    const int64_t fitting = MIN(MAX_TILE_PANELS, TILE_BYTES / (PANEL * (int64_t)panels->row_bytes));
    const int64_t sharing = panels->count / (TILES_PER_WORKER * context->workers);
    pass->tile_panels = round_up(MAX(1, MIN(fitting, sharing)), zone_panels);
    pass->tiles = divide_up(panels->count, pass->tile_panels);
    ALLOCATE(context, pass->meetings, pass->tiles + 1);
    ALLOCATE(context, pass->keys, n * self->finder.lists.length);
    for (int64_t i = 0; i < n * self->finder.lists.length; i++)
        pass->keys[i] = INFINITY;
    ALLOCATE_SIZED(context, pass->bars, panels->count * PANEL, panels->kernels->real_size);
    panels->kernels->open(pass->bars, panels->count * PANEL);
    return CLUSTR_OK;
}

static bool too_coarse(const struct pass *pass)
{
    const struct finder *finder = &pass->self->finder;
    if (!finder->margin.rounding)
        return false;
    int64_t coarse = 0;
    for (int32_t point = 0; point < finder->cloud.n; point++) {
        const double last = pass->keys[(point + INT64_C(1)) * finder->lists.length - 1];
        const double reach = norm_of(finder->cloud.metric) == SUM_OF_SQUARES ? sqrt(last) : last;
        coarse +=
            finder->margin.rounding[point] + finder->margin.absolute > COARSE_ROUNDING * reach;
    }
    return (double)coarse > COARSE_POINTS * (double)finder->cloud.n;
}

static void settle_lists(void *argument, struct span span)
{
    const struct pass *pass = argument;
    const struct finder *finder = &pass->self->finder;
    for (int64_t point = span.begin; point < span.end; point++)
        clu_settle_list(finder, (int32_t)point, pass->keys + point * finder->lists.length, 1,
                        span.worker);
}

/* Gives up, with *coarse set, as soon as the lists show that the precision will not do. */
static clustr_status measure_all(clustr_context *context, struct tile_finder *self, bool *coarse)
{
    const struct cloud *cloud = &self->finder.cloud;
    struct pass pass = {.self = self};
    TRY(start_pass(context, &pass));
    const int64_t rounds = count_rounds(&pass);
    const int64_t grain = grain_for(pass.tile_panels * pass.tile_panels * 10 * (cloud->d + 8));
    for (int64_t round = 0; round < rounds; round++) {
        TRY(clu_progress(context, "measuring all pairs", (double)round / (double)rounds,
                         (double)(round + 1) / (double)rounds));
        TRY(clu_parallel(context, plan_round(&pass, round), grain, hold_meetings, &pass));
        const bool due = (round & (round + 1)) == 0; /* after 1, 2, 4, ... rounds */
        if (due && (*coarse = too_coarse(&pass)))
            return CLUSTR_OK;
    }
    for (int64_t a = 0; a < self->zones; a++)
        for (int64_t b = 0; b < a; b++)
            self->table[a * self->zones + b] = self->table[b * self->zones + a];
    TRY(clu_parallel(context, cloud->n, grain_for(50 + cloud->d), settle_lists, &pass));
    clu_free(context, pass.keys);
    return CLUSTR_OK;
}

/* The seekers to whom a panel may offer something. `homes` has each one's panel. */
static uint32_t hopeful_seekers(const struct tile_finder *self, const struct quest *quest,
                                const int64_t *homes, int64_t panel)
{
    uint32_t hopeful = 0;
    for (int i = 0; i < quest->count; i++)
        hopeful |=
            (uint32_t)(floor_weight(*table_entry(self, homes[i], panel)) <= quest->ceilings[i])
            << i;
    return hopeful ? hopeful & seekers_outside(quest, self->panel_components[panel]) : 0;
}

static void seek_in_panel(const struct tile_finder *self, struct quest *quest, uint32_t hopeful,
                          int64_t panel, int64_t worker)
{
    struct block *block = self->finder.workers[worker].scratch;
    int seekers[MAX_SEEKERS] = {0};
    for (block->row_count = 0; hopeful; block->row_count++) {
        seekers[block->row_count] = take_bit(&hopeful);
        block->rows[block->row_count] =
            rounded_row(&self->panels, quest->seekers[seekers[block->row_count]]);
    }
    const double least = measure(self, block, panel, worker);
    const int32_t first = panel_start(&self->panels, panel);
    for (int row = 0; row < block->row_count; row++) {
        const int seeker = seekers[row];
        if (least > quest->ceilings[seeker])
            continue;
        for (uint32_t near = self->panels.kernels->within(block, row, quest->ceilings[seeker]);
             near;) {
            const int32_t other = first + take_bit(&near);
            if (quest->components[other] != quest->homes[seeker])
                quest->visit(quest, seeker, other);
        }
    }
}

/* The panel that promises the first seeker most, among those wholly of another component. */
static int64_t most_promising(const struct tile_finder *self, const struct quest *quest,
                              int64_t home, int64_t begin, int64_t end)
{
    int64_t best = begin;
    int32_t least = floor_entry(INFINITY);
    for (int64_t panel = begin; panel < end; panel++) {
        const int32_t component = self->panel_components[panel];
        const int32_t entry = *table_entry(self, home, panel);
        if (entry > least && component != MIXED && component != quest->homes[0]) {
            least = entry;
            best = panel;
        }
    }
    return best;
}

static void seek(const struct finder *finder, struct quest *quest, int64_t worker)
{
    const struct tile_finder *self = (const struct tile_finder *)finder;
    const struct panels *panels = &self->panels;
    int64_t homes[MAX_SEEKERS] = {0};
    for (int i = 0; i < quest->count; i++)
        homes[i] = panel_of(panels, quest->seekers[i]);
    const bool on_right = panels->divide && homes[0] >= panels->divide;
    const int64_t begin = on_right ? 0 : panels->divide;
    const int64_t end = on_right ? panels->divide : panels->count;
    set_block_rows(panels, 0, 0, finder->workers[worker].scratch);

    /* Starting there brings the ceilings down before the other panels are judged. */
    int64_t panel = most_promising(self, quest, homes[0], begin, end);
    for (int64_t left = end - begin; left > 0; left--) {
        uint32_t hopeful = hopeful_seekers(self, quest, homes, panel);
        if (quest->screen)
            hopeful = quest->screen(quest, hopeful, (int32_t)panel);
        if (hopeful)
            seek_in_panel(self, quest, hopeful, panel, worker);
        panel = panel + 1 < end ? panel + 1 : begin;
    }
}

/* Only where filter values are exact, so that the table bounds weights exactly too. */
static struct candidate best_in(const struct finder *finder, int32_t point, int32_t panel,
                                int64_t worker)
{
    (void)worker;
    const struct tile_finder *self = (const struct tile_finder *)finder;
    const double value = floor_weight(*table_entry(self, panel_of(&self->panels, point), panel));
    return (struct candidate){.weight = clu_exact_weight(finder, value),
                              .id = self->least_ids[panel]};
}

static clustr_status enable_best_in(clustr_context *context, struct tile_finder *self)
{
    ALLOCATE(context, self->least_ids, self->panels.count);
    for (int32_t point = 0; point < self->finder.cloud.n; point++) {
        const int64_t panel = panel_of(&self->panels, point);
        const bool first = point == panel_start(&self->panels, panel);
        self->least_ids[panel] =
            MIN(first ? INT32_MAX : self->least_ids[panel], self->finder.ids[point]);
    }
    self->finder.best_in = best_in;
    return CLUSTR_OK;
}

static clustr_status set_components(clustr_context *context, struct finder *finder,
                                    const int32_t *components)
{
    const struct tile_finder *self = (struct tile_finder *)finder;
    for (int64_t panel = 0; panel < self->panels.count; panel++)
        self->panel_components[panel] = common_component(
            components, panel_start(&self->panels, panel), panel_start(&self->panels, panel + 1));
    return clu_heartbeat(context);
}

static clustr_status build(clustr_context *context, struct tile_finder *self, int64_t type,
                           bool *coarse)
{
    struct finder *finder = &self->finder;
    int64_t evaluated = 0;
    TRY(clu_panels(context, &finder->cloud, type, &self->panels, &evaluated));
    finder->order = self->panels.order;
    finder->margin = clu_margin(&finder->cloud, type, self->panels.scale);
    finder->margin.rounding = self->panels.rounding;
    TRY(clu_finder_start(context, finder, 0, sizeof(struct block)));
    finder->workers[0].evaluated = evaluated;
    return measure_all(context, self, coarse);
}

clustr_status clu_tile_finder(clustr_context *context, const struct cloud *cloud, int length,
                              struct finder **finder)
{
    struct tile_finder *self;
    ALLOCATE_ZEROS(context, self, 1);
    self->finder = (struct finder){.cloud = *cloud,
                                   .lists = {NULL, length, 0, cloud->n},
                                   .quest_size = MAX_SEEKERS,
                                   .quest_spread = cloud->n,
                                   .set_components = set_components,
                                   .seek = seek};
    *finder = &self->finder;
    const uint64_t mark = clu_mark(context);
    bool coarse = !clu_fits_float32(cloud);
    int64_t wasted = 0;
    if (!coarse) {
        TRY(build(context, self, CLUSTR_FLOAT32, &coarse));
        wasted = clu_finder_evaluated(context, *finder);
    }
    if (coarse) {
        clu_release(context, mark);
        TRY(build(context, self, CLUSTR_FLOAT64, &coarse));
        self->finder.workers[0].evaluated += wasted;
    }
    return clu_measures_exactly(cloud) ? enable_best_in(context, self) : CLUSTR_OK;
}
