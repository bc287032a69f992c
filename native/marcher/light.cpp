// Direct convolutions, with a pixel's channels side by side. The sums of a few pixels stay in
// registers while every weight passes once, and no layer's result is ever reordered.

#include "marcher/light.h"

#include "shared/lanes.h"
#include "shared/pool.h"

STATECAST_KERNELS_BEGIN

namespace {

constexpr int kGroup = Convolution::kGroup, kLevels = LightWeights::kLevels;
constexpr int kVectors = kGroup / kLanes;
// Enough sums to hide the latency of a multiply-add. No guide is narrower than twice this.
constexpr int kPixels = kLanes == 16 ? 8 : kLanes == 8 ? 5 : 2;
constexpr int kPixelsPerTask = 640;
constexpr float kLeak = 0.1f;

// It has a border of one pixel, and room after it for `convolve` to read past a narrow row.
struct Features {
  float* values;
  int width, height, channels;

  size_t pitch() const { return size_t(width + 2) * channels; }
  size_t size() const { return pitch() * (height + 2) + 2 * kPixels * channels; }
  float* at(int x, int y) const { return values + (y + 1) * pitch() + (x + 1) * channels; }

  void clear_border() const {
    std::fill(values, at(0, 0), 0.0f);
    for (int y = 0; y < height; ++y) std::fill_n(at(width, y), 2 * channels, 0.0f);
    std::fill(at(0, height), values + size(), 0.0f);
  }
};

// Where each of a layer's weights finds its input, from the corner of its window.
std::vector<ptrdiff_t> offsets_of(const Convolution& layer, size_t row, size_t column,
                                  size_t channel) {
  std::vector<ptrdiff_t> offsets;
  offsets.reserve(layer.side * layer.side * layer.inputs);
  for (int tap = 0; tap < layer.side * layer.side; ++tap) {
    for (int in = 0; in < layer.inputs; ++in) {
      offsets.push_back(tap / layer.side * row + tap % layer.side * column + in * channel);
    }
  }
  return offsets;
}

// One row. The windows of neighbouring pixels are kStep floats apart.
template <int kStep>
void convolve(const Convolution& layer, const std::vector<ptrdiff_t>& offsets, const float* corner,
              int width, float leak, float* out) {
  const int channels = layer.groups * kGroup;
  for (int group = 0; group < layer.groups; ++group) {
    for (int next = 0; next < width; next += kPixels) {
      const int x = std::max(std::min(next, width - kPixels), 0);
      F sums[kPixels][kVectors];
      for (auto& sum : sums) {
        for (int v = 0; v < kVectors; ++v)
          sum[v] = load(&layer.biases[group * kGroup + v * kLanes]);
      }
      const float* weights = &layer.weights[group * offsets.size() * kGroup];
      for (const ptrdiff_t offset : offsets) {
        const float* in = corner + x * kStep + offset;
        for (int p = 0; p < kPixels; ++p) {
          for (int v = 0; v < kVectors; ++v) {
            sums[p][v] = mul_add(load(weights + v * kLanes), in[p * kStep], sums[p][v]);
          }
        }
        weights += kGroup;
      }
      for (int p = 0; p < kPixels; ++p) {
        for (int v = 0; v < kVectors && p < width; ++v) {
          store(out + (x + p) * channels + group * kGroup + v * kLanes,
                max(sums[p][v], sums[p][v] * leak));
        }
      }
    }
  }
}

template <class Body>
void for_bands(const Features& image, const Body& body) {
  const int rows = std::max(kPixelsPerTask / image.width, 1);
  parallel_for((image.height + rows - 1) / rows, [&](size_t task) {
    body(int(task) * rows, std::min(int(task + 1) * rows, image.height));
  });
}

// A layer of 3 x 3, which halves the size if `to` is smaller.
void apply(const Convolution& layer, const Features& from, const Features& to) {
  const int stride = from.width / to.width, step = stride * from.channels / kGroup;
  const auto row = step == 1   ? convolve<kGroup>
                   : step == 2 ? convolve<2 * kGroup>
                               : convolve<4 * kGroup>;
  const auto offsets = offsets_of(layer, from.pitch(), from.channels, 1);
  for_bands(to, [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      row(layer, offsets, from.at(-1, stride * y - 1), to.width, kLeak, to.at(0, y));
    }
  });
}

// Bilinearly, with the edges repeated.
void add_doubled_row(const Features& from, const Features& to, int y) {
  const int channels = from.channels, last = from.width - 1;
  const float* near = from.at(0, y / 2);
  const float* far = from.at(0, std::clamp(y / 2 + (y & 1 ? 1 : -1), 0, from.height - 1));
  for (int c = 0; c < channels; c += kLanes) {
    F left = 0.75f * load(near + c) + 0.25f * load(far + c), middle = left;
    float* out = to.at(0, y) + c;
    for (int x = 0; x <= last; ++x, out += 2 * channels) {
      const int next = std::min(x + 1, last) * channels + c;
      const F right = 0.75f * load(near + next) + 0.25f * load(far + next);
      store(out, mul_add(middle, 0.75f, mul_add(left, 0.25f, load(out))));
      store(out + channels, mul_add(middle, 0.75f, mul_add(right, 0.25f, load(out + channels))));
      left = middle, middle = right;
    }
  }
}

// Each four of a pixel's channels are a square of 2 x 2 in one plane of the correction.
void spread_row(const float* bounds, float* row, int width, size_t area, float* out) {
  for (int at = 0; at < width * kGroup; at += kLanes) {
    const F value = load(row + at);
    store(row + at, value / (1.0f + abs(value)) * load(bounds + at % kGroup));
  }
  for (int c = 0; c < kGroup; c += 2) {
    float* line = out + c / 4 * area + (c & 2) * width;
    for (int x = 0; x < width; ++x) std::memcpy(line + 2 * x, row + x * kGroup + c, 8);
  }
}

void answer(const LightWeights& network, const Features& from, float* correction) {
  const int width = from.width;
  const auto window = offsets_of(network.mix, from.pitch(), kGroup, 1);
  const auto pixel = offsets_of(network.last, 0, 0, 1);
  for_bands(from, [&](int first, int end) {
    std::vector<float> mixed(width * kGroup), last(width * kGroup);
    for (int y = first; y < end; ++y) {
      convolve<kGroup>(network.mix, window, from.at(-1, y - 1), width, kLeak, mixed.data());
      convolve<kGroup>(network.last, pixel, mixed.data(), width, 1, last.data());
      spread_row(network.bounds, last.data(), width, size_t(4) * width * from.height,
                 correction + size_t(4) * y * width);
    }
  });
}

}  // namespace

void run_light(const LightWeights& network, const float* guide, int width, int height,
               std::vector<float>& scratch, float* correction) {
  Features levels[kLevels], rising[kLevels - 1];  // The latter are half their level's size.
  size_t size = kGroup;
  for (int level = 0; level < kLevels; ++level) {
    const int channels = (level ? network.down[level - 1] : network.first).groups * kGroup;
    levels[level] = {nullptr, width >> (level + 1), height >> (level + 1), channels};
    size += levels[level].size();
    if (level == kLevels - 1) break;
    rising[level] = {nullptr, width >> (level + 2), height >> (level + 2), channels};
    size += rising[level].size();
  }
  if (scratch.size() < size || scratch.size() > 8 * size) scratch = std::vector<float>(size);
  // A pixel then never straddles two lines of the cache.
  float* unused = scratch.data() + -reinterpret_cast<uintptr_t>(scratch.data()) % 64 / 4;
  const auto place = [&](Features& each) {
    each.values = unused, unused += each.size();
    each.clear_border();
  };
  std::ranges::for_each(levels, place), std::ranges::for_each(rising, place);

  const auto offsets = offsets_of(network.first, width, 1, size_t(width) * height);
  for_bands(levels[0], [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      const float* corner = guide + size_t(2) * y * width;
      convolve<2>(network.first, offsets, corner, width / 2, kLeak, levels[0].at(0, y));
    }
  });
  for (int level = 0; level + 1 < kLevels; ++level) {
    apply(network.down[level], levels[level], levels[level + 1]);
  }
  for (int level = kLevels - 2; level >= 0; --level) {
    apply(network.up[level], levels[level + 1], rising[level]);
    for_bands(levels[level], [&](int first, int end) {
      for (int y = first; y < end; ++y) add_doubled_row(rising[level], levels[level], y);
    });
  }
  answer(network, levels[0], correction);
}

STATECAST_KERNELS_END
