"""The time of a step on many GPUs, from one GPU's times, counted messages and stated links. Times are in µs.

The schedule is that of ForceField::add_forces (domain/forces/force_field.hpp), and the counts below come from the code.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]

STEP_KERNELS = 18  # 4 pack or unpack the halo, 2 the mesh's window; 5 transform; 2 pairs; 4 other phases; the clock
STEP_KERNELS_ALONE = 10
STEP_EVENT_CALLS = 12  # two forks and four joins
KERNELS_BEFORE_MESH = 7  # the host enqueues these, and a round, before the mesh's first message
PRUNING_KERNELS = 2  # that several ranks add, to pack and unpack the anchors
NETWORK_ROUND_EVENT_CALLS = 4
LEAST_SLAB_LAYERS = 3  # of patches; see assign_patches


@dataclass(frozen=True)
class Migration:
    """What several ranks add to a migration. The device has nothing else to do meanwhile."""

    waits: int  # for the device
    collectives: int  # of all ranks
    exchanges: int  # among a node's or a halo's hosts
    plans: int  # of channels, where no kernel hides them; each is two exchanges and a blocking upload
    launches: int  # kernels and copies
    rounds: int


# Migration::run, Store::resize, Halo::link_patches and Halo::narrow. Between nodes, atoms need a further round.
MIGRATION_IN_NODE = Migration(waits=6, collectives=3, exchanges=2, plans=3, launches=33, rounds=3)
MIGRATION_ACROSS_NODES = Migration(waits=6, collectives=3, exchanges=2, plans=4, launches=39, rounds=4)


def assumed(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Cluster:
    gpus_per_node: int = assumed(8, "GPUs that NVLink joins")
    nvlink_bandwidth: float = assumed(300.0, "GB/s that one GPU's stores reach, of 450 at the peak")
    nvlink_latency: float = assumed(3.0, "µs from setting a flag until the peer sees it")
    network_bandwidth: float = assumed(45.0, "GB/s of a GPU's own port, of 50 at the peak")
    network_latency: float = assumed(20.0, "µs for an NCCL group of short messages, from stream to stream")
    network_message: float = assumed(0.3, "µs more for each message that the group sends")
    copy_bandwidth: float = assumed(1000.0, "GB/s at which a GPU packs and unpacks messages, all told")
    kernel_latency: float = assumed(2.5, "µs for a short kernel that waits for the one before")
    kernel_cost: float = assumed(1.0, "µs that a short kernel takes from the others")
    contention: float = assumed(1.2, "factor on the mesh's and the halo's kernels, which run beside the pairs")
    launch: float = assumed(3.0, "µs of host time to enqueue a kernel or a copy")
    graph_launch: float = assumed(15.0, "µs of host time to replay a step")
    graph_update: float = assumed(150.0, "µs of host time to record a step again")
    event_call: float = assumed(1.0, "µs of host time to record or await an event")
    group_launch: float = assumed(8.0, "µs of host time to enqueue an NCCL group")
    group_entry: float = assumed(0.4, "µs more for each send and receive in it")
    host_wait: float = assumed(8.0, "µs from the device's last kernel until the host goes on")
    host_latency: float = assumed(2.5, "µs for a short MPI message; a collective takes log2(ranks) of them")


@dataclass(frozen=True)
class Round:
    """What one rank sends in one exchange."""

    size: float  # bytes
    messages: float
    remote: float  # the part of the bytes that leaves the node
    kernels: int = 2  # that signal to the node's peers and await them; the mesh does both in one

    def remote_messages(self, cluster: Cluster) -> float:
        return max(self.remote * self.messages, self.messages - (cluster.gpus_per_node - 1)) if self.remote else 0

    def on_port(self, cluster: Cluster) -> float:
        return self.remote * self.size / (1e3 * cluster.network_bandwidth)

    def on_nvlink(self, cluster: Cluster) -> float:
        return (1 - self.remote) * self.size / (1e3 * cluster.nvlink_bandwidth)

    def duration(self, cluster: Cluster) -> float:
        """Stores to peers are part of packing. Then the flags and the network's messages travel side by side."""
        by_peers = self.kernels * cluster.kernel_latency + cluster.nvlink_latency
        by_network = self.on_port(cluster) + self.remote_messages(cluster) * cluster.network_message
        by_network += cluster.kernel_latency + cluster.network_latency if self.remote else 0
        return self.on_nvlink(cluster) + max(by_peers, by_network)

    def host_time(self, cluster: Cluster) -> float:
        group = cluster.group_launch + NETWORK_ROUND_EVENT_CALLS * cluster.event_call
        group += 2 * self.remote_messages(cluster) * cluster.group_entry
        return self.kernels * cluster.launch + (group if self.remote else 0)


@dataclass(frozen=True)
class Region:
    """The box of patches that bisection gives one of `parts` owners."""

    grid: list[int]
    sides: list[float]
    in_slab: bool  # of its node

    @staticmethod
    def of(grid: list[int], parts: int, per_node: int) -> "Region":
        nodes = math.ceil(parts / per_node)
        slabs = nodes if nodes * LEAST_SLAB_LAYERS <= grid[0] else 1
        sides, left = [grid[0] / slabs, *map(float, grid[1:])], parts / slabs
        while left > 1:
            cut = min(left, 2)
            sides[sides.index(max(sides))] /= cut
            left /= cut
        return Region(grid, sides, slabs > 1)

    def grown(self, layers: list[float]) -> float:
        """The volume with more or fewer layers along the axes that are cut."""
        axes = zip(self.sides, self.grid, layers, strict=True)
        return math.prod(max(side + more, 0) if side < whole else side for side, whole, more in axes)

    def halo(self) -> float:
        return self.grown([1, 2, 2]) - math.prod(self.sides)  # the half shell reaches one way along x

    def boundary_part(self) -> float:
        return 1 - self.grown([-1, -2, -2]) / math.prod(self.sides)

    def window(self) -> float:
        return self.grown([1.5, 1.5, 1.5])  # the margins and the stencil

    def window_past_slab(self) -> float:
        """The part of the window outside the node's planes. Whole patches make a slab a layer thicker than those."""
        return 2.5 / (self.sides[0] + 2.5)


@dataclass(frozen=True)
class Traffic:
    imbalance: float
    positions: Round
    forces: Round
    window: Round  # there, and likewise back
    transposition: Round  # likewise
    migration: Round  # all its rounds together
    counted: bool  # on this number of ranks, and not scaled from another

    def of_step(self) -> list[Round]:
        return [self.positions, self.forces, self.window, self.window, self.transposition, self.transposition]


@dataclass(frozen=True)
class Projection:
    """A step takes the greatest of its `limits`, and its part of the prunings and migrations that rebuild lists."""

    ranks: int
    limits: dict[str, float]
    rebuild: float
    traffic: Traffic | None

    @property
    def step(self) -> float:
        return max(self.limits.values()) + self.rebuild


class Measurements:
    def __init__(self, content: Record) -> None:
        self.device: str = content["device"]
        self.one_gpu: list[Record] = sorted(content["one_gpu"], key=lambda run: run["atoms"])
        self.runs = {(r["copies"], r["ranks"], r["electrostatics"], r["rebuild_interval"]): r for r in content["ranks"]}

    def counted_ranks(self, copies: str) -> list[int]:
        with_mesh = {ranks for of, ranks, kind, _ in self.runs if (of, kind) == (copies, "ewald")}
        return sorted(ranks for ranks in with_mesh if (copies, ranks, "reaction-field", 1) in self.runs)

    def targets(self) -> list[Record]:
        return [run for run in self.one_gpu if self.counted_ranks(run["copies"])]

    def times(self, atoms: float) -> dict[str, float]:
        """One GPU's phases and whole step: linear between the measured sizes, and the smallest size's below them."""
        above = min(bisect_left([run["atoms"] for run in self.one_gpu], atoms), len(self.one_gpu) - 1)
        low, high = self.one_gpu[max(above - 1, 0)], self.one_gpu[above]
        weight = (atoms - low["atoms"]) / (high["atoms"] - low["atoms"]) if above > 0 else 0
        at_low, at_high = ({"step": run["us_per_step"], **run["phases"]} for run in (low, high))
        return {name: time + weight * (at_high[name] - time) for name, time in at_low.items()}

    def halo_part(self, quantity: str) -> float:
        """Of what is sent without a mesh in a step and a migration, the step's part."""
        seldom = next((key for key in self.runs if key[3] == 2), None)
        if seldom is None:
            raise LookupError("there is no run with a rebuild interval of 2")
        often = (*seldom[:3], 1)
        return 2 * self.runs[seldom][quantity]["mean"] / self.runs[often][quantity]["mean"] - 1

    def traffic(self, system: Record, ranks: int, gpus_per_node: int) -> Traffic:
        """That of the rank that sends most. Between counted rank counts it follows the shape of the regions."""
        copies, grid, points = system["copies"], system["layout"]["patches"], math.prod(system["layout"]["mesh"])
        counted = next(count for count in self.counted_ranks(copies) if count >= ranks)
        ewald, plain = (self.runs[copies, counted, kind, 1] for kind in ("ewald", "reaction-field"))
        region = Region.of(grid, ranks, gpus_per_node)
        counted_region = Region.of(grid, counted, ewald["ranks_per_node"])
        nodes = math.ceil(ranks / gpus_per_node)
        remote_ranks = max(ranks - gpus_per_node, 0) / (ranks - 1)
        remote_halo = min(Region.of(grid, nodes, 1).halo() * nodes / (region.halo() * ranks), 1)

        def transposed(among: int) -> float:
            return 4 * points / among * (among - 1) / among

        def of_mesh(quantity: str) -> float:
            return (ewald[quantity]["mean"] - plain[quantity]["mean"]) / 2

        skew = ewald["bytes_per_step"]["most"] / ewald["bytes_per_step"]["mean"]
        window = (of_mesh("bytes_per_step") - transposed(counted)) * region.window() / counted_region.window()
        window_messages = (of_mesh("messages_per_step") - (counted - 1)) * ranks / counted
        window_messages *= region.sides[0] / counted_region.sides[0]
        others = plain["bytes_per_step"]["most"] * region.halo() / counted_region.halo()
        halo = others * self.halo_part("bytes_per_step")
        migration = others - halo
        # The counted halo reaches as far as the lists, and that of a run as far as the outer lists.
        halo *= max(system["layout"]["outer_radius"] / system["layout"]["list_radius"], 1)
        remote_window = region.window_past_slab() if region.in_slab else remote_ranks
        neighbours = min(plain["messages_per_step"]["most"] * self.halo_part("messages_per_step") / 2, ranks - 1)
        return Traffic(
            ewald["imbalance"],
            positions=Round(halo * 16 / 40, neighbours, remote_halo),  # the bytes of an atom out and back
            forces=Round(halo * 24 / 40, neighbours, remote_halo),
            window=Round(skew * window, min(window_messages, ranks - 1), remote_window, kernels=1),
            transposition=Round(transposed(ranks), ranks - 1, remote_ranks, kernels=1),
            migration=Round(migration, neighbours, remote_halo),
            counted=counted == ranks,
        )


def migration_overhead(traffic: Traffic, ranks: int, cluster: Cluster) -> float:
    counts = MIGRATION_ACROSS_NODES if ranks > cluster.gpus_per_node else MIGRATION_IN_NODE
    each = Round(traffic.migration.size / counts.rounds, traffic.migration.messages, traffic.migration.remote)
    messages = counts.collectives * math.ceil(math.log2(ranks)) + counts.exchanges + 2 * counts.plans
    return (
        (counts.waits + counts.plans) * cluster.host_wait
        + messages * cluster.host_latency
        + counts.launches * cluster.launch
        + counts.rounds * max(each.duration(cluster), each.host_time(cluster))
    )


def project(measured: Measurements, system: Record, ranks: int, cluster: Cluster) -> Projection:
    def of_rebuilds(times: dict[str, float]) -> float:
        return times["migration"] + times["lists"] + times["pruning"]

    if ranks == 1:
        rebuild = of_rebuilds(system["phases"])
        return Projection(1, {"kernels": system["us_per_step"] - rebuild}, rebuild, None)
    layout = system["layout"]
    traffic = measured.traffic(system, ranks, cluster.gpus_per_node)
    share = measured.times(system["atoms"] / ranks * (1 + traffic.imbalance))
    fullest_slab = max(math.ceil(size / ranks) / size for size in layout["mesh"][:2])
    transforms = measured.times(system["atoms"] * fullest_slab)["mesh"]
    rounds = traffic.of_step()

    # The three lanes share one device. A lone GPU overlaps them too, so its whole step is the measure of their work.
    kernels = share["step"] - of_rebuilds(share) + sum(each.size for each in rounds) / (1e3 * cluster.copy_bandwidth)
    kernels += (STEP_KERNELS - STEP_KERNELS_ALONE) * cluster.kernel_cost

    # Positions take the port first, behind the spreading, and forces share it with the potential.
    mesh = cluster.contention * (share["spread"] + transforms + share["gather"]) + 2 * cluster.kernel_latency
    mesh += 2 * traffic.window.duration(cluster) + 2 * traffic.transposition.duration(cluster)
    mesh += max(traffic.positions.on_port(cluster) - share["spread"], 0) + traffic.forces.on_port(cluster)

    boundary_pairs = share["pairs"] * Region.of(layout["patches"], ranks, cluster.gpus_per_node).boundary_part()
    halo = cluster.contention * (share["bonded"] + boundary_pairs) + 4 * cluster.kernel_latency
    halo += traffic.positions.duration(cluster) + traffic.forces.duration(cluster)

    direct = STEP_KERNELS * cluster.launch + STEP_EVENT_CALLS * cluster.event_call
    direct += sum(each.host_time(cluster) for each in rounds)
    replayed = ranks <= cluster.gpus_per_node
    host = cluster.graph_launch if replayed else direct
    limits = {"kernels": kernels, "mesh": mesh + share["integrate"], "halo": halo + share["integrate"], "host": host}

    # After a rebuild the host has no lead, so the first step's mesh starts late. A migration also outdates the graph.
    late = max(KERNELS_BEFORE_MESH * cluster.launch + traffic.positions.host_time(cluster) - share["spread"], 0)
    migration = migration_overhead(traffic, ranks, cluster) + late
    migration += max(direct + cluster.graph_update - max(limits.values()), 0) if replayed else 0
    pruning = PRUNING_KERNELS * cluster.kernel_latency + traffic.positions.duration(cluster) + cluster.host_wait
    pruning += cluster.graph_launch if replayed else late
    migrations = 1 / layout["migration_interval"]
    prunings = 1 / layout["rebuild_interval"] - migrations
    return Projection(ranks, limits, of_rebuilds(share) + migrations * migration + prunings * pruning, traffic)


def project_all(measured: Measurements, system: Record, cluster: Cluster) -> list[Projection]:
    """For the counted rank counts and the powers of two below them."""
    counted = measured.counted_ranks(system["copies"])
    ranks = sorted({2**power for power in range(counted[-1].bit_length())} | set(counted))
    return [project(measured, system, count, cluster) for count in ranks]
