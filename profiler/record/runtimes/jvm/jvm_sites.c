#include "profiler/record/runtimes/jvm/jvm_sites.h"

enum {
    MOST_BYTES = 64 << 20
};

struct jvm_sites {
    const struct jvm *jvm;
    JvmMethods *methods;
    JvmBlobs *blobs;
    GHashTable *by_pc[2]; /* the second for return addresses */
    GHashTable *tables;   /* by blob: its points or its codelets */
    size_t bytes;
};

JvmSites *jvm_sites_new(const struct jvm *jvm, JvmMethods *methods)
{
    JvmSites *sites = g_new(JvmSites, 1);
    *sites = (JvmSites){jvm,
                        methods,
                        jvm_blobs_new(jvm),
                        {g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)},
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return sites;
}

void jvm_sites_free(JvmSites *sites)
{
    g_hash_table_unref(sites->by_pc[0]);
    g_hash_table_unref(sites->by_pc[1]);
    g_hash_table_unref(sites->tables);
    jvm_blobs_free(sites->blobs);
    g_free(sites);
}

static bool is_full(const JvmSites *sites)
{
    return sites->bytes + jvm_blobs_count(sites->blobs) * sizeof(struct jvm_blob) > MOST_BYTES;
}

void jvm_sites_trim(JvmSites *sites)
{
    if (!is_full(sites))
        return;
    g_hash_table_remove_all(sites->by_pc[0]);
    g_hash_table_remove_all(sites->by_pc[1]);
    g_hash_table_remove_all(sites->tables);
    jvm_blobs_free(sites->blobs);
    sites->blobs = jvm_blobs_new(sites->jvm);
    sites->bytes = 0;
}

bool jvm_sites_cover(const JvmSites *sites, uint64_t pc)
{
    return jvm_blobs_cover(sites->blobs, pc);
}

static const GArray *table_of(JvmSites *sites, struct jvm_blob *blob)
{
    GArray *table = g_hash_table_lookup(sites->tables, blob);
    if (!table) {
        table = blob->kind == JVM_BLOB_METHOD ? jvm_scopes_read_points(sites->jvm, blob)
                                              : jvm_codelets_read(sites->jvm);
        sites->bytes += (size_t)table->len * g_array_get_element_size(table);
        g_hash_table_insert(sites->tables, blob, table);
    }
    return table;
}

/* A far call loads its target into r10 first. */
static void find_call(const struct jvm *jvm, struct jvm_site *site)
{
    struct __attribute__((packed)) {
        uint8_t load[2];
        uint64_t target;
        uint8_t call[3];
    } far;
    if (!memory_read(jvm->memory, site->pc - sizeof(far), &far, sizeof(far)))
        return;
    int64_t distance;
    enum call_kind call = arch_call_before((const uint8_t *)(&far + 1), &distance);
    site->follows_call = call == CALL_DIRECT || call == CALL_INDIRECT;
    if (memcmp(far.load, "\x49\xba", 2) == 0 && memcmp(far.call, "\x41\xff\xd2", 3) == 0)
        site->callee = far.target;
    else if (call == CALL_DIRECT)
        site->callee = site->pc + (uint64_t)distance;
}

static bool is_among_stubs(const struct jvm_site *site)
{
    return site->points && site->points->len && !site->is_return && site->pc >= site->blob->stubs;
}

/* It loads the callee into rbx, and jumps. */
static bool is_call_stub(const struct jvm *jvm, uint64_t pc)
{
    const uint64_t load_bytes = 10;
    const uint64_t load_rbx = 0xbb48;
    return memory_number(jvm->memory, pc, 2) == load_rbx ||
           memory_number(jvm->memory, pc - load_bytes, 2) == load_rbx;
}

struct jvm_site *jvm_sites_find(JvmSites *sites, uint64_t pc, bool is_return)
{
    if (!jvm_sites_cover(sites, pc))
        return NULL;
    struct jvm_site *site = g_hash_table_lookup(sites->by_pc[is_return], GSIZE_TO_POINTER(pc));
    if (site && jvm_blobs_is_current(sites->blobs, site->blob))
        return site;
    struct jvm_blob *blob = jvm_blobs_find(sites->blobs, pc);
    if (!blob)
        return NULL;

    site = g_new(struct jvm_site, 1);
    *site = (struct jvm_site){pc, is_return, blob};
    if (blob->kind == JVM_BLOB_METHOD) {
        site->points = table_of(sites, blob);
        site->is_point = is_return && jvm_scopes_has_point(blob, site->points, pc);
        site->is_call_stub = is_among_stubs(site) && is_call_stub(sites->jvm, pc);
        site->is_deopt_handler = blob->points < blob->points_end &&
                                 (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]);
    } else if (blob->kind == JVM_BLOB_INTERPRETER) {
        site->codelet = jvm_codelets_find(table_of(sites, blob), pc);
    }
    if (is_return)
        find_call(sites->jvm, site);
    site->is_return_barrier = is_return && !site->follows_call &&
                              g_str_has_prefix(blob->name, "StubRoutines (continuation");
    sites->bytes += sizeof(*site);
    g_hash_table_insert(sites->by_pc[is_return], GSIZE_TO_POINTER(pc), site);
    return site;
}

/* Whether the caller's PC and FP are in registers or on top of the stack, and not in a frame. */
static bool is_frameless(const struct jvm_rule *rule)
{
    return (rule->pc.terms == 1 || rule->pc.base == ARCH_SP) &&
           (jvm_value_equal(rule->fp, jvm_value_of_register(ARCH_FP)) ||
            (rule->fp.terms == 2 && rule->fp.base == ARCH_SP));
}

static struct jvm_rule find_rule(const struct jvm *jvm, const struct jvm_site *site)
{
    const struct jvm_rule none = {0};
    /* A handler jumps away with its frame in place, which a preview would take for a tail call. */
    if (is_among_stubs(site) && !site->is_call_stub)
        return none;
    if (site->blob->kind != JVM_BLOB_INTERPRETER)
        return jvm_preview(jvm, site->blob, site->points, site->pc);
    if (site->codelet.kind != JVM_CODELET_ENTRY && site->codelet.kind != JVM_CODELET_EXIT)
        return none;
    struct jvm_rule rule = jvm_preview(jvm, site->blob, NULL, site->pc);
    return is_frameless(&rule) ? rule : none;
}

const struct jvm_rule *jvm_sites_rule(const JvmSites *sites, struct jvm_site *site)
{
    if (!site->has_rule)
        site->rule = find_rule(sites->jvm, site);
    site->has_rule = true;
    return &site->rule;
}

/* Some stubs have numbers or addresses in their names, which differ from run to run. */
static char *name_of(const struct jvm_site *site)
{
    const struct jvm_blob *blob = site->blob;
    if (site->is_call_stub)
        return g_strdup("[JVM static call]");
    if (site->is_return_barrier)
        return g_strdup("[JVM virtual thread's outer frames]");
    if (g_str_has_prefix(blob->name, "StubRoutines"))
        return g_strdup("[JVM intrinsic stub]");
    if (g_str_equal(blob->name, "vtable chunks"))
        return g_strdup("[JVM virtual call]");
    const char *digits = strstr(blob->name, "0x");
    g_autofree char *name = g_utf8_make_valid(blob->name, digits ? digits - blob->name : -1);
    return g_strdup_printf("[JVM %s]", g_strdelimit(name + (name[0] == '_'), ";\n", ' '));
}

struct jvm_scope jvm_sites_scope(const JvmSites *sites, struct jvm_site *site)
{
    if (site->scope.place && site->scope.place != places_unread(sites->jvm->places))
        return site->scope;
    if (site->blob->kind == JVM_BLOB_METHOD && !site->is_call_stub) {
        site->scope = jvm_scopes_at(sites->jvm, sites->methods, site->blob, site->points, site->pc,
                                    site->is_return);
    } else {
        g_autofree char *name = name_of(site);
        site->scope.place = places_word_of_name(sites->jvm->places, name);
    }
    return site->scope;
}
