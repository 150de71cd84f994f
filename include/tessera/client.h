/* The interface between tessera and its clients: libraries that read some atoms and push some atoms at each step.
 *
 * A client defines `tessera_client_entry` and links to nothing. It runs on the first rank, and is called on one thread.
 * Units are nm, ps, kJ/mol, dalton and e. Atoms are numbered from zero, and a vector is three doubles. */
#ifndef TESSERA_CLIENT_H
#define TESSERA_CLIENT_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A library that was built with another number is refused. */
#define TESSERA_CLIENT_API_VERSION 1

/* The longest run of steps without a call of `flush`. */
#define TESSERA_FLUSH_STEPS 1000

enum tessera_status {
  TESSERA_OK = 0,
  TESSERA_SKIP = 1, /* from `plan`: leave the client out of this evaluation */
  TESSERA_FAILED = -1
};

/* Why forces are being evaluated. */
enum tessera_purpose {
  /* To take a step: once for each step number, in order. Only now may a client change its state or write output. */
  TESSERA_STEP = 0,
  /* For output, at the positions that the next TESSERA_STEP will have. */
  TESSERA_REPORT = 1,
  /* At positions that may never be stepped from: a barostat's, or those of a step that will be taken again. */
  TESSERA_TRIAL = 2,
  /* For the minimiser, whose step number is always zero. */
  TESSERA_MINIMIZATION = 3
};

enum tessera_list { TESSERA_READ_ATOMS = 0, TESSERA_TOTAL_FORCE_ATOMS = 1, TESSERA_PUSHED_ATOMS = 2 };

/* Bits for `set_quantities`. The last is for the total-force atoms, and the others for the read atoms. */
enum tessera_quantity {
  TESSERA_POSITIONS = 1,
  TESSERA_IMAGES = 2,
  TESSERA_VELOCITIES = 4,
  TESSERA_MASSES = 8,
  TESSERA_CHARGES = 16,
  TESSERA_TOTAL_FORCES = 32
};

enum tessera_flag {
  /* The client has no `plan`, and settles its lists and quantities in `create`. Every call of `launch` enqueues the
   * same work, which reads the step and the purpose from `moment`. tessera may then record that work in a CUDA graph,
   * and replay it without calling `launch`. */
  TESSERA_RECORDABLE = 1,
  /* The client may ask for total forces, so tessera keeps those of all atoms from step to step. */
  TESSERA_USES_TOTAL_FORCES = 2
};

typedef struct tessera_moment {
  int64_t step;
  double time;
  double cell[3][3];        /* a row for each edge; that of an open axis is zero */
  int32_t purpose;          /* a tessera_purpose */
  int32_t has_total_forces; /* zero, like those forces, if none were kept of the step before */
} tessera_moment;

typedef struct tessera_result {
  double energy;
  double virial[3][3]; /* the sum of r (x) F; its symmetric part counts */
  int64_t error;       /* a code from 1 to 2^31 - 1 stops the run; see `explain` */
} tessera_result;

/* One evaluation. The arrays follow the client's lists, and last for this call and the work that it enqueues. They
 * are in device memory for `launch` and in host memory for `compute`. Those that are empty or not asked for are null.
 */
typedef struct tessera_frame {
  int32_t read_count, total_force_count, pushed_count;
  const tessera_moment* moment;
  const double* positions;  /* never wrapped: molecules start whole, and atoms move without jumps */
  const int32_t* images;    /* three for each atom: so many of each edge lie between the cell and the position */
  const double* velocities; /* half a step before the positions */
  const double* masses;     /* zero for virtual sites */
  const double* charges;
  const double* total_forces; /* of the previous step: with those of clients, and without those of constraints */
  double* forces;             /* on the pushed atoms; zero on entry, as the result is */
  tessera_result* result;
  void* stream; /* the cudaStream_t on which `launch` enqueues its work */
} tessera_frame;

/* What tessera offers one client. The pointer stays valid until `destroy`. Functions return a tessera_status, and
 * after a failure the run stops with a message whatever the client does next. */
typedef struct tessera_server tessera_server;
struct tessera_server {
  const char* name;   /* the client's, as messages give it */
  const char* folder; /* where relative paths among its arguments start */
  int64_t atoms;
  double dt, temperature;
  int32_t periodic[3];
  int32_t on_device; /* whether `launch` will be called instead of `compute` */

  /* These copy their arguments, and hold from the next `compute` or `launch`. An atom may be listed more than once. */
  int (*set_atoms)(const tessera_server*, int list, const int32_t* atoms, int32_t count);
  int (*set_quantities)(const tessera_server*, uint32_t quantities); /* at first, TESSERA_POSITIONS */
  /* The atoms of a selection such as "resid 5 and name CA", ascending. They last until the next `select`. */
  int (*select)(const tessera_server*, const char* selection, const int32_t** atoms, int32_t* count);

  /* Appends to PREFIX.NAME.EXTENSION, which a resumed run cuts back to its checkpoint. Only `run` writes files. */
  int (*write)(const tessera_server*, const char* extension, const void* bytes, size_t size);
  /* In `save`: appends to the state that the checkpoint keeps. */
  int (*keep)(const tessera_server*, const void* bytes, size_t size);
  int (*log)(const tessera_server*, const char* line);
  /* Gives the reason for a failure, and returns TESSERA_FAILED. */
  int (*fail)(const tessera_server*, const char* reason);

  /* For a TESSERA_STEP of a client that is not recordable. They take effect at the next step. */
  int (*add_client)(const tessera_server*, const char* library_and_arguments);
  int (*leave)(const tessera_server*);

  void* internal;
};

/* `create` and one of `compute` and `launch` are required, and the others may be null. */
typedef struct tessera_client {
  uint32_t api_version; /* TESSERA_CLIENT_API_VERSION. It comes first in every version. */
  uint32_t flags;       /* tessera_flag bits */

  /* argv[0] is the library. `state` is what `save` kept if the run resumes, and otherwise null. */
  int (*create)(const tessera_server* server, int argc, const char* const* argv, const void* state, size_t size,
                void** self);
  /* Before each evaluation: the place to change lists and quantities, or to return TESSERA_SKIP. */
  int (*plan)(void* self, int64_t step, int purpose);
  /* On the host, with either back end. */
  int (*compute)(void* self, const tessera_frame* frame);
  /* On the GPU, where it is preferred to `compute`. It enqueues its work and returns. */
  int (*launch)(void* self, const tessera_frame* frame);
  /* With the device idle: the time to fetch results from it and `write` them. It also precedes each `save`. */
  int (*flush)(void* self);
  int (*save)(void* self);
  /* The meaning of a code in tessera_result's `error`. */
  const char* (*explain)(void* self, int32_t code);
  void (*destroy)(void* self);
} tessera_client;

__attribute__((visibility("default"))) const tessera_client* tessera_client_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
