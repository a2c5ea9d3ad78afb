// Winograd's minimal filtering on tiles of 6×6: a 3×3 kernel gives 4×4 results, and a 5×5 kernel 2×2.
//
// Polynomials are evaluated at 0, ±¾, ±1½ and ∞. Those points leave an error of about 10⁻⁶ of the largest result, a
// quarter of what the textbook's 0, ±1, ±2 do.
#pragma once
#include "points.h"
#include "window.h"

/** The tiles that cover the results of a batch, and where the first one's window starts. */
typedef struct {
  Size kernel;
  /** How many results a tile has along each side. */
  Size step;
  Size down;
  Size across;
  Size count;
  Size top;
  Size left;
} Tiles;

/** Some tiles, and some of their channels. */
typedef struct {
  Size first_tile;
  Size tiles;
  Size first_channel;
  Size channels;
} Patch;

/** The rows of the images that a patch's tiles cover, if each is `side` high from `top` on. */
Ahead rows_under(const Tiles *tiles, const Images *images, Patch patch, Size top, Size side);

/** Bᵀ d B, by squares. */
void transform_windows(const Tiles *tiles, const Images *from, Patch patch, Points to);
/** A y Aᵀ, by squares. */
void transform_results(const Tiles *tiles, const Images *from, Patch patch, Points to);
/** Aᵀ m A + bias. It gives whether all are finite. */
bool recover_results(const Tiles *tiles, Points from, const float *bias, Patch patch, const Images *to);

// Plain weights are [row][tap][column], with `step` floats for each tap.

/** G g Gᵀ */
void transform_weights(Size kernel, bool is_flipped, const float *from, Size step, Size rows, Size columns, Points to);
/** Gᵀ u G. It gives whether all are finite. */
bool recover_weights(Size kernel, Points from, Size rows, Size columns, float *to, Size step);
