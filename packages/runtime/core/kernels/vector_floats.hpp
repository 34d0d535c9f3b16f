// The float kernels, for any width of vector. An instruction set's file includes this inside its
// namespace, after it has defined SPOKE_TARGET and the operations on `Floats` that are used here.

template <typename Stored>
struct RealProduct {
  static constexpr size_t kWidth = kLanes;
  static constexpr size_t kVectors = kRealVectors;
  static constexpr size_t kTokens = kRealTokens;

  template <size_t kRows, size_t kColumns>
  SPOKE_TARGET static void run(const Product& product, Patch patch) {
    const float* in = static_cast<const float*>(product.in) + patch.token * product.in_stride;
    float* out = product.out + patch.token * product.out_stride + patch.vector * kLanes;
    const Stored* weights[kRows];
    Floats sums[kRows][kColumns];
    SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
      const size_t row = (patch.vector + v) * kLanes;
      const uint8_t* tile = product.weights + row / kTileRows * product.tile_bytes;
      weights[v] = reinterpret_cast<const Stored*>(tile) + row % kTileRows;
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        sums[v][t] = product.adds ? load(out + t * product.out_stride + v * kLanes) : all(0);
      }
    }
    for (size_t column = 0; column < product.depth; ++column) {
      Floats loaded[kRows];
      SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
        const Stored* from = weights[v] + column * kTileRows;
        loaded[v] = load(from);
        if (v * kLanes % kTileRows == 0 && patch.ahead != 0) {
          fetch(reinterpret_cast<const uint8_t*>(from), patch.ahead);
        }
      }
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        const Floats input = all(in[t * product.in_stride + column]);
        SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
          sums[v][t] = multiply_add(loaded[v], input, sums[v][t]);
        }
      }
    }
    SPOKE_UNROLL for (size_t v = 0; v < kRows; ++v) {
      SPOKE_UNROLL for (size_t t = 0; t < kColumns; ++t) {
        store(out + t * product.out_stride + v * kLanes, sums[v][t]);
      }
    }
  }
};

// One stage of the Walsh-Hadamard transform, between lanes, and then the later ones.
template <size_t kDistance = 1>
SPOKE_TARGET inline Floats rotate_lanes(Floats values) {
  if constexpr (kDistance < kLanes) {
    float signs[kLanes];
    SPOKE_UNROLL for (size_t lane = 0; lane < kLanes; ++lane) {
      signs[lane] = lane & kDistance ? -1 : 1;
    }
    return rotate_lanes<kDistance * 2>(multiply_add(values, load(signs), swap<kDistance>(values)));
  } else {
    return values;
  }
}

SPOKE_TARGET void quantize(const float* in, const float* factors, size_t blocks, int offset,
                           Block* out) {
  const bool rotates = factors != nullptr;
  constexpr size_t kParts = kBlockColumns / kLanes;
  for (size_t index = 0; index < blocks; ++index) {
    Floats parts[kParts];
    SPOKE_UNROLL for (size_t part = 0; part < kParts; ++part) {
      const size_t at = index * kBlockColumns + part * kLanes;
      parts[part] =
          rotates ? rotate_lanes(load(in + at) * load(factors + at) * all(1.0f / kBlockColumns))
                  : load(in + at);
    }
    SPOKE_UNROLL for (size_t distance = 1; distance < kParts; distance *= 2) {
      SPOKE_UNROLL for (size_t low = 0; low < kParts; ++low) {
        if (rotates && (low & distance) == 0) {
          const Floats first = parts[low];
          parts[low] = first + parts[low | distance];
          parts[low | distance] = first - parts[low | distance];
        }
      }
    }
    Floats magnitudes = all(0);
    SPOKE_UNROLL for (size_t part = 0; part < kParts; ++part) {
      magnitudes = larger(magnitudes, larger(parts[part], -parts[part]));
    }
    const float largest = largest_lane(magnitudes);
    const Floats inverse = all(largest > 1e-30f ? 127 / largest : 0);
    Floats sum = all(0);
    SPOKE_UNROLL for (size_t part = 0; part < kParts; ++part) {
      const Floats rounded = nearest(parts[part] * inverse);
      store(out[index].values + part * kLanes, rounded);
      sum = sum + rounded;
    }
    const float total = sum_of_lanes(sum);
    out[index].scale = largest / 127;
    out[index].bias = total == total ? -offset * static_cast<int32_t>(total) : 0;
  }
}

SPOKE_TARGET void to_halves(const float* in, size_t count, uint16_t* out) {
  const Floats limit = all(65504);
  for (size_t index = 0; index < count; index += kLanes) {
    store(out + index, larger(smaller(load(in + index), limit), -limit));
  }
}

SPOKE_TARGET float maximum(const float* values, size_t count) {
  Floats most = load(values);
  for (size_t index = kLanes; index < count; index += kLanes) {
    most = larger(most, load(values + index));
  }
  return largest_lane(most);
}

// 2^n times a Taylor series of the rest. At the lower limit, 2^n is exactly 0.
SPOKE_TARGET inline Floats exponential(Floats x) {
  x = smaller(all(88), larger(all(-88), x));
  const Floats n = nearest(x * all(1.44269504f));
  // ln 2 in two parts, the first short enough for its product to be exact.
  const Floats rest = multiply_add(n, all(2.12194440e-4f), multiply_add(n, all(-0.693359375f), x));
  Floats series = all(1.0f / 720);
  SPOKE_UNROLL for (const float term : {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) {
    series = multiply_add(series, rest, all(term));
  }
  return series * power_of_two(n);
}

SPOKE_TARGET float exponentiate(float* values, size_t count, float shift, float scale) {
  Floats sum = all(0);
  for (size_t index = 0; index < count; index += kLanes) {
    const Floats result = exponential((load(values + index) - all(shift)) * all(scale));
    store(values + index, result);
    sum = sum + result;
  }
  return sum_of_lanes(sum);
}

SPOKE_TARGET void gate(float* values, size_t count, float linear, float cubic) {
  for (size_t index = 0; index < count; index += kLanes) {
    const Floats x = load(values + index);
    const Floats negated = x * multiply_add(x * x, all(-cubic), all(-linear));
    store(values + index, x / (all(1) + exponential(negated)));
  }
}

SPOKE_TARGET void soft_cap(float* values, size_t count, float limit) {
  for (size_t index = 0; index < count; index += kLanes) {
    const Floats grown = exponential(load(values + index) * all(2 / limit));
    store(values + index, all(limit) - all(2 * limit) / (grown + all(1)));
  }
}

// The tail of the normal distribution is formula 26.2.17 of Abramowitz and Stegun, within 1e-7.
SPOKE_TARGET void gelu(float* values, size_t count) {
  for (size_t index = 0; index < count; index += kLanes) {
    const Floats x = load(values + index), magnitude = larger(x, -x);
    const Floats t = all(1) / multiply_add(magnitude, all(0.2316419f), all(1));
    Floats series = all(1.330274429f);
    SPOKE_UNROLL for (const float term :
                      {-1.821255978f, 1.781477937f, -0.356563782f, 0.31938153f}) {
      series = multiply_add(series, t, all(term));
    }
    const Floats density = exponential(multiply_add(x * x, all(-0.5f), all(-0.918938533f)));
    store(values + index, larger(x, all(0)) - magnitude * series * t * density);
  }
}

SPOKE_TARGET void normalize(const float* in, size_t width, Normalization how, float* out) {
  const size_t whole = width / kLanes * kLanes;
  float mean = 0;
  if (how.centres) {
    Floats sums = all(0);
    for (size_t index = 0; index < whole; index += kLanes) {
      sums = sums + load(in + index);
    }
    mean = sum_of_lanes(sums);
    for (size_t index = whole; index < width; ++index) {
      mean += in[index];
    }
    mean /= width;
  }
  Floats sums = all(0);
  for (size_t index = 0; index < whole; index += kLanes) {
    const Floats distance = load(in + index) - all(mean);
    sums = multiply_add(distance, distance, sums);
  }
  float squares = sum_of_lanes(sums);
  for (size_t index = whole; index < width; ++index) {
    squares += (in[index] - mean) * (in[index] - mean);
  }
  const float factor = 1 / __builtin_sqrtf(squares / width + how.epsilon);
  for (size_t index = 0; index < whole; index += kLanes) {
    const Floats weight = how.weight ? load(how.weight + index) : all(1);
    const Floats bias = how.bias ? load(how.bias + index) : all(0);
    store(out + index, multiply_add((load(in + index) - all(mean)) * all(factor), weight, bias));
  }
  for (size_t index = whole; index < width; ++index) {
    out[index] = how.finish((in[index] - mean) * factor, index);
  }
}

SPOKE_TARGET void add_scaled(float* sums, const float* values, size_t width, float scale) {
  size_t index = 0;
  for (; index + kLanes <= width; index += kLanes) {
    store(sums + index, load(sums + index) + load(values + index) * all(scale));
  }
  for (; index < width; ++index) {
    sums[index] += values[index] * scale;
  }
}

SPOKE_TARGET void scale_by(float* values, const float* factors, size_t count) {
  for (size_t index = 0; index < count; index += kLanes) {
    store(values + index, load(values + index) * load(factors + index));
  }
}

constexpr FloatKernels kFloats = {cover<RealProduct<float>>,
                                  cover<RealProduct<uint16_t>>,
                                  quantize,
                                  to_halves,
                                  maximum,
                                  exponentiate,
                                  gate,
                                  soft_cap,
                                  gelu,
                                  normalize,
                                  add_scaled,
                                  scale_by};
