/* SPDX-License-Identifier: MIT */
/* Bodies that pull on each other. One host thread drives each card. */
#include <cstdio>
#include <cstdlib>
#include <omp.h>

#include "engine.h"

typedef double real;

static std::vector<Body<real>> bodies;
static std::vector<Vec3<real>> velocities;

static void scatter(int count)
{
    srand48(2014);
    for (int i = 0; i < count; i++) {
        Body<real> body = {{drand48() - 0.5, drand48() - 0.5, drand48() - 0.5}, 1.0 / count};
        Vec3<real> velocity = {-body.position.y, body.position.x, 0};

        bodies.push_back(body);
        velocities.push_back(velocity * 0.3);
    }
}

static void step(std::vector<Engine<real> *> &engines, real dt)
{
    const int count = bodies.size(), cards = engines.size();
    std::vector<Vec3<real>> pulls(count);

#pragma omp parallel for num_threads(cards)
    for (int card = 0; card < cards; card++) {
        engines[card]->set_sources(bodies);
        engines[card]->evaluate(bodies, card * count / cards, (card + 1) * count / cards,
                                &pulls[0]);
    }
    for (int i = 0; i < count; i++) {
        velocities[i] += pulls[i] * dt;
        bodies[i].position += velocities[i] * dt;
    }
}

template <class T> static T kinetic_energy(const Body<T> *body, const Vec3<T> *velocity, int count)
{
    T energy = 0;

#pragma offload target(mic : 0) optional in(body, velocity : length(count))
#pragma omp parallel for reduction(+ : energy)
    for (int i = 0; i < count; i++) {
        energy += body[i].mass * norm2(velocity[i]) / 2;
    }
    return energy;
}

static real median_radius()
{
    const Body<real> *body = &bodies[0];
    int count = bodies.size();
    real median;

#pragma offload target(mic) in(body[0 : count]) out(median)
    {
        std::vector<real> radii(count);

        std::transform(body, body + count, radii.begin(),
                       [](const Body<real> &one) { return std::sqrt(norm2(one.position)); });
        std::nth_element(radii.begin(), radii.begin() + count / 2, radii.end());
        median = radii[count / 2];
    }
    return median;
}

int main(int argc, char **argv)
{
    const char *law = argc > 1 ? argv[1] : "gravity";
    std::vector<Engine<real> *> engines;
    bool known = true;
    int cards = 1;

#ifdef __INTEL_OFFLOAD
    cards = std::max(1, _Offload_number_of_devices());
#endif
    Law::softening = 0.05;
    scatter(300);
    for (int card = 0; card < cards; card++) {
        engines.push_back(new Engine<real>(card));
        known = engines.back()->open(law) && known;
    }
    for (int i = 1; known && i <= 6; i++) {
        step(engines, 0.02);
        std::printf("step %d: kinetic energy %.9f, median radius %.9f\n", i,
                    kinetic_energy(&bodies[0], &velocities[0], bodies.size()), median_radius());
    }
    for (size_t card = 0; card < engines.size(); card++) {
        delete engines[card];
    }
    if (!known) {
        std::cerr << "usage: " << argv[0] << " [gravity|spring]" << std::endl;
    }
    return known ? 0 : 2;
}
