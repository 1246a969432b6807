// Input for the compiler: keeps g++ -O2 busy with templates for a few seconds.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

template <int N> struct Key {
    int value;
    bool operator<(const Key &other) const
    {
        return value < other.value;
    }
};

template <int N> std::size_t fill(const std::string &text)
{
    std::map<Key<N>, std::vector<std::string>> groups;
    groups[Key<N>{N}].push_back(text);
    std::sort(groups.begin()->second.begin(), groups.begin()->second.end());
    if constexpr (N > 0)
        return groups.size() + fill<N - 1>(text);
    return std::regex_match(text, std::regex("[a-z]+"));
}

int main(int, char **argv)
{
    return static_cast<int>(fill<4>(argv[0]));
}
