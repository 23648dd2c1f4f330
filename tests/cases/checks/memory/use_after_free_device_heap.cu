// A list's node is freed before its link is read.
// expect: use-after-free
#include "../../common/buffer.h"

struct Node {
  Node* next;
};

__global__ void build(Node** head) { *head = new Node{new Node{nullptr}}; }

__global__ void destroy(Node** head) {
  for (Node* node = *head; node != nullptr; node = static_cast<volatile Node*>(node)->next) free(node);  // fault
}

int main() {
  Buffer<Node*> head(1);
  build<<<1, 1>>>(head);
  destroy<<<1, 1>>>(head);
  return 0;
}
