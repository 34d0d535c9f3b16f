// The quantized products, for any width of vector. An instruction set's file includes this inside
// its namespace, after it has defined SPOKE_TARGET, the operations on `Floats`, and `Dot`.

template <int kBits>
struct IntegerProduct {
  static constexpr size_t kWidth = kLanes;
  static constexpr size_t kVectors = kIntegerVectors;
  static constexpr size_t kTokens = kIntegerTokens;
  using Ops = Dot<kBits>;

  template <size_t kRows, size_t kColumns>
  SPOKE_TARGET static void run(const Product& product, Patch patch) {
    const Block* in = static_cast<const Block*>(product.in) + patch.token * product.in_stride;
    float* out = product.out + patch.token * product.out_stride + patch.vector * kLanes;
    const bool wide = product.wide_scales;
    const size_t stride = product.in_stride;
    const uint8_t* scales[kRows];
    const uint8_t* groups[kRows];
    Floats totals[kRows][kColumns];
    SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
      const size_t row = (patch.vector + v) * kLanes;
      const uint8_t* tile = product.weights + row / kTileRows * product.tile_bytes;
      scales[v] = tile + row % kTileRows * (wide ? 4 : 2);
      groups[v] = tile + scale_bytes(wide) + row % kTileRows * kGroupColumns;
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        totals[v][t] = product.adds ? load(out + t * product.out_stride + v * kLanes) : all(0);
      }
    }
    for (const Block* end = in + product.depth; in != end; ++in) {
      if (patch.ahead != 0) {
        fetch_blocks<kRows>(scales, patch.ahead);
      }
      typename Ops::Sum sums[kRows][kColumns];
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) { sums[v][t] = Ops::start(in[t * stride]); }
      }
      SPOKE_UNROLL for (size_t group = 0; group < kGroups; ++group) {
        typename Ops::Weights weights[kRows];
        SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
          weights[v] = Ops::unpack(groups[v] + group * kBits / 8 * kGroupBytes, group % 2);
        }
        SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
          int32_t four;
          __builtin_memcpy(&four, in[t * stride].values + group * kGroupColumns, sizeof four);
          SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
            sums[v][t] = Ops::add(sums[v][t], weights[v], four);
          }
        }
      }
      SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
        const Floats scale = wide ? load(reinterpret_cast<const float*>(scales[v]))
                                  : load(reinterpret_cast<const uint16_t*>(scales[v]));
        SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
          const Block& block = in[t * stride];
          const Floats sum = Ops::finish(sums[v][t], block);
          totals[v][t] = multiply_add(sum, scale * all(block.scale), totals[v][t]);
        }
        scales[v] += block_bytes(kBits, wide);
        groups[v] += block_bytes(kBits, wide);
      }
    }
    SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        store(out + t * product.out_stride + v * kLanes, totals[v][t]);
      }
    }
  }

  template <size_t kRows>
  SPOKE_TARGET static void fetch_blocks(const uint8_t* const* blocks, ptrdiff_t ahead) {
    constexpr size_t kBytes = block_bytes(kBits, false);
    SPOKE_UNROLL for (size_t v = 0; v < kRows; v += kTileRows / kLanes) {
      SPOKE_UNROLL for (size_t line = 0; line < kBytes; line += 64) {
        fetch(blocks[v], ahead + line);
      }
    }
  }
};

constexpr IntegerKernels kIntegers = {cover<IntegerProduct<8>>, cover<IntegerProduct<4>>};
