#pragma once

// Its fields need padding, inside and at the end.
struct Record {
  char tag;
  double weight;
  short count;
};
