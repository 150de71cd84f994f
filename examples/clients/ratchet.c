/* A host client: a ratchet that lets two atoms move apart, and resists their coming back.
 *
 *   --client "./libratchet.so 'resid 1 and name C' 'resid 10 and name N' 5000"
 *
 * U = k/2 (longest - r)^2 while the distance r is below the longest so far. It writes each new record to a file. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/client.h>

typedef struct {
  const tessera_server* server;
  double k;       /* kJ/mol/nm^2 */
  double longest; /* nm; all the state that there is */
} Ratchet;

static int create(const tessera_server* server, int argc, const char* const* argv, const void* state, size_t size,
                  void** self) {
  char* end = NULL;
  const double k = argc == 4 ? strtod(argv[3], &end) : 0;
  if (!(k > 0) || *end != '\0') return server->fail(server, "expected two atoms and a force constant");

  int32_t pair[2];
  for (int n = 0; n < 2; ++n) {
    const int32_t* atoms;
    int32_t count;
    if (server->select(server, argv[1 + n], &atoms, &count) != TESSERA_OK) return TESSERA_FAILED;
    if (count != 1) return server->fail(server, "each selection must match one atom");
    pair[n] = atoms[0];
  }
  server->set_atoms(server, TESSERA_READ_ATOMS, pair, 2);
  server->set_atoms(server, TESSERA_PUSHED_ATOMS, pair, 2);

  Ratchet* ratchet = *self = malloc(sizeof *ratchet);
  if (ratchet == NULL) return server->fail(server, "out of memory");
  *ratchet = (Ratchet){server, k, 0};
  if (size == sizeof ratchet->longest) memcpy(&ratchet->longest, state, size);
  return TESSERA_OK;
}

static int compute(void* self, const tessera_frame* frame) {
  Ratchet* ratchet = self;
  double d[3];
  for (int axis = 0; axis < 3; ++axis) d[axis] = frame->positions[3 + axis] - frame->positions[axis];
  const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), lag = fmax(ratchet->longest - r, 0);

  frame->result->energy = ratchet->k / 2 * lag * lag;
  for (int axis = 0; axis < 3; ++axis) {
    const double force = ratchet->k * lag * d[axis] / r;
    frame->forces[axis] = -force;
    frame->forces[3 + axis] = force;
    for (int row = 0; row < 3; ++row) frame->result->virial[row][axis] = d[row] * force;
  }

  /* Other evaluations come and go with the barostat and the output, so only a step may leave a trace. */
  if (frame->moment->purpose != TESSERA_STEP || r <= ratchet->longest) return TESSERA_OK;
  ratchet->longest = r;
  char line[64];
  const int length = snprintf(line, sizeof line, "%.15g %.9g\n", frame->moment->time, r);
  return ratchet->server->write(ratchet->server, "dat", line, (size_t)length);
}

static int save(void* self) {
  const Ratchet* ratchet = self;
  return ratchet->server->keep(ratchet->server, &ratchet->longest, sizeof ratchet->longest);
}

const tessera_client* tessera_client_entry(void) {
  static const tessera_client client = {
      .api_version = TESSERA_CLIENT_API_VERSION, .create = create, .compute = compute, .save = save, .destroy = free};
  return &client;
}
