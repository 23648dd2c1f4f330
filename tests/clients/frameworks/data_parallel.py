"""Under torchrun, trains a small model with DistributedDataParallel, and prints each step's loss over all ranks."""

import os

import torch
import torch.distributed as dist
from torch import nn

rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
torch.cuda.set_device(rank)
dist.init_process_group("nccl", device_id=torch.device("cuda", rank))
torch.manual_seed(0)
inputs, targets = torch.randn(5, 16, 3, 8, 8).cuda(), torch.randint(4, (5, 16)).cuda()
torch.manual_seed(rank)  # Rank 0's weights must reach the others.
model = nn.Sequential(nn.Conv2d(3, 6, 3), nn.SyncBatchNorm(6), nn.ReLU(), nn.Flatten(), nn.Linear(216, 4)).cuda()
model = nn.parallel.DistributedDataParallel(model, device_ids=[rank])
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
for x, y in zip(inputs, targets):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x[rank::ranks]), y[rank::ranks])
    loss.backward()
    optimizer.step()
    dist.all_reduce(loss := loss.detach(), dist.ReduceOp.AVG)
    if rank == 0:
        print(loss.item())
dist.destroy_process_group()
