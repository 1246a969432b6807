/*
 * A static C library knows only /etc/passwd and /etc/group. The host's getent also knows the
 * accounts in LDAP and the like, so it is asked first. The linker sends these calls here.
 */
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>

struct passwd *account_named(const char *name) __asm__("__wrap_getpwnam");
struct passwd *account_numbered(uid_t uid) __asm__("__wrap_getpwuid");
int join_groups(const char *name, gid_t primary) __asm__("__wrap_initgroups");
struct passwd *real_getpwnam(const char *name) __asm__("__real_getpwnam");
struct passwd *real_getpwuid(uid_t uid) __asm__("__real_getpwuid");
int real_initgroups(const char *name, gid_t primary) __asm__("__real_initgroups");

/*
 * A user's name and then the numbers of their groups. It is fetched with the account, since
 * initgroups() runs in the command's process, where getent would be recorded too.
 */
static char *membership;

/* NULL if there is no getent, or no such entry. */
static char *ask_getent(const char *database, const char *key)
{
    const char *argv[] = {"/usr/bin/getent", database, "--", key, NULL};
    g_autofree char *answer = NULL;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &answer, NULL,
                 NULL, NULL);
    return answer && *answer ? g_steal_pointer(&answer) : NULL;
}

static struct passwd *ask_for_account(const char *key)
{
    g_autofree char *line = ask_getent("passwd", key);
    FILE *stream = line ? fmemopen(line, strlen(line), "r") : NULL;
    if (!stream)
        return NULL;
    struct passwd *account = fgetpwent(stream);
    (void)fclose(stream);
    g_free(membership);
    membership = account ? ask_getent("initgroups", account->pw_name) : NULL;
    return account;
}

struct passwd *account_named(const char *name)
{
    bool is_numeric = !name[strspn(name, "0123456789")]; /* getent would take it for a uid */
    struct passwd *account = is_numeric ? NULL : ask_for_account(name);
    return account ? account : real_getpwnam(name);
}

struct passwd *account_numbered(uid_t uid)
{
    g_autofree char *key = g_strdup_printf("%u", uid);
    struct passwd *account = ask_for_account(key);
    return account ? account : real_getpwuid(uid);
}

int join_groups(const char *name, gid_t primary)
{
    size_t length = strlen(name);
    if (!membership || !g_str_has_prefix(membership, name) || !g_ascii_isspace(membership[length]))
        return real_initgroups(name, primary);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(gid_t));
    g_array_append_val(groups, primary);
    for (char *next = membership + length, *end;; next = end) {
        gid_t group = (gid_t)g_ascii_strtoull(next, &end, 10);
        if (end == next)
            return setgroups(groups->len, &g_array_index(groups, gid_t, 0));
        if (group != primary)
            g_array_append_val(groups, group);
    }
}
