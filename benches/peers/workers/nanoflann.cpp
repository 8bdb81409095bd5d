// nanoflann, with a compile-time dimension and OpenMP over the queries of a batch.
// It speaks the protocol that harness/worker.py describes.

#include <omp.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <nanoflann.hpp>
#include <sstream>
#include <string>
#include <vector>

using Fields = std::vector<std::string>;

struct Library {
    virtual ~Library() = default;
    virtual void run(const Fields& request) = 0;
};

template <class T>
std::vector<T> read(const std::string& path) {
    std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

template <class T, int D, bool Euclidean>
struct Nanoflann final : Library {
    struct Cloud {
        std::vector<T> values;
        size_t kdtree_get_point_count() const { return values.size() / D; }
        T kdtree_get_pt(size_t row, size_t axis) const { return values[row * D + axis]; }
        template <class Box>
        bool kdtree_get_bbox(Box&) const { return false; }
    };
    using Metric = std::conditional_t<Euclidean, nanoflann::L2_Simple_Adaptor<T, Cloud>,
                                      nanoflann::L1_Adaptor<T, Cloud>>;
    using Tree = nanoflann::KDTreeSingleIndexAdaptor<Metric, Cloud, D>;
    using List = std::vector<nanoflann::ResultItem<uint32_t, T>>;

    Cloud cloud;
    std::unique_ptr<Tree> tree;
    double seconds = 0;

    explicit Nanoflann(const std::string& path) : cloud{read<T>(path)} {}

    template <class Work>
    void time(Work work) {
        const double start = omp_get_wtime();
        work();
        seconds += omp_get_wtime() - start;
    }

    void build() {
        tree.reset();
        // Starting threads costs more than a small build.
        const unsigned threads = cloud.kdtree_get_point_count() < 5000 ? 1 : omp_get_max_threads();
        const nanoflann::KDTreeSingleIndexAdaptorParams params(10, {}, threads);
        time([&] { tree = std::make_unique<Tree>(D, cloud, params); });
    }

    std::vector<List> nearest(const std::vector<T>& queries, size_t k, bool batch, size_t sample) {
        const size_t count = queries.size() / D;
        std::unique_ptr<uint32_t[]> rows;
        std::unique_ptr<T[]> distances;
        // Single queries past the sample all reuse one slot, as a caller's loop would.
        const size_t last = batch ? count : sample;
        time([&] {
            rows.reset(new uint32_t[(last + 1) * k]);
            distances.reset(new T[(last + 1) * k]);
            const auto answer = [&](size_t i) {
                const size_t slot = std::min(i, last) * k;
                tree->knnSearch(&queries[i * D], k, &rows[slot], &distances[slot]);
            };
            if (batch) {
#pragma omp parallel for schedule(guided, 4)
                for (size_t i = 0; i < count; i++) answer(i);
            } else {
                for (size_t i = 0; i < count; i++) answer(i);
            }
        });
        std::vector<List> lists(sample);
        for (size_t i = 0; i < sample * k; i++) lists[i / k].emplace_back(rows[i], distances[i]);
        return lists;
    }

    std::vector<List> within(const std::vector<T>& queries, double radius, size_t sample) {
        std::vector<List> lists;
        time([&] {
            lists.resize(queries.size() / D);
#pragma omp parallel for schedule(guided, 4)
            for (size_t i = 0; i < lists.size(); i++) {
                lists[i].reserve(64);
                tree->radiusSearch(&queries[i * D], Euclidean ? radius * radius : radius, lists[i]);
            }
        });
        lists.resize(sample);
        return lists;
    }

    void run(const Fields& request) override {
        const std::string& operation = request.at(1);
        const double value = std::stod(request.at(2));
        const size_t repeats = std::stoul(request.at(4)), sample = std::stoul(request.at(6));
        const std::vector<T> queries = read<T>(request.at(7));
        std::vector<List> lists;
        seconds = 0;
        for (size_t repeat = 0; repeat < repeats; repeat++) {
            if (request.at(3) == "1") build();
            if (operation == "batch") lists = nearest(queries, value, true, sample);
            if (operation == "single") lists = nearest(queries, value, false, sample);
            if (operation == "rows") lists = nearest(cloud.values, value + 1, true, sample);
            if (operation == "radius") lists = within(queries, value, sample);
        }
        std::cout << "{\"seconds\":" << seconds / repeats << ",\"answers\":[";
        for (const List& list : lists) {
            std::cout << (&list == lists.data() ? "[" : ",[");
            for (const auto& found : list) {
                const double distance = Euclidean ? std::sqrt(found.second) : found.second;
                std::cout << (&found == list.data() ? "[" : ",[") << found.first << ',' << distance << ']';
            }
            std::cout << ']';
        }
        std::cout << "]}" << std::endl;
    }
};

template <class T, bool Euclidean, int... Dimensions>
std::unique_ptr<Library> load(int dimension, const std::string& path) {
    std::unique_ptr<Library> library;
    ((dimension == Dimensions && (library = std::make_unique<Nanoflann<T, Dimensions, Euclidean>>(path))), ...);
    return library;
}

int main() {
    std::cout.precision(17);
    std::unique_ptr<Library> library;
    for (std::string line; std::getline(std::cin, line);) {
        Fields request;
        std::istringstream fields(line);
        for (std::string field; std::getline(fields, field, '\t');) request.push_back(field);
        if (request.at(0) == "run") {
            library->run(request);
            continue;
        }
        const std::string kind = request.at(1) + " " + request.at(3), &path = request.at(4);
        const int dimension = std::stoi(request.at(2));
        library.reset();
        if (kind == "f32 euclidean") library = load<float, true, 2, 3, 4, 6, 8, 16>(dimension, path);
        if (kind == "f64 euclidean") library = load<double, true, 2, 3, 4, 8>(dimension, path);
        if (kind == "f32 manhattan") library = load<float, false, 3>(dimension, path);
        std::cout << (library ? "true" : "false") << std::endl;
    }
}
