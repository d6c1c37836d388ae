/* SPDX-License-Identifier: MIT */
#ifndef FORCES_H
#define FORCES_H

#pragma offload_attribute(push, target(mic))
#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

template <class T> struct Vec3 {
    T x, y, z;

    Vec3 &operator+=(const Vec3 &other)
    {
        x += other.x;
        y += other.y;
        z += other.z;
        return *this;
    }
    Vec3 operator-(const Vec3 &other) const
    {
        Vec3 result = {x - other.x, y - other.y, z - other.z};
        return result;
    }
    Vec3 operator*(T factor) const
    {
        Vec3 result = {x * factor, y * factor, z * factor};
        return result;
    }
};

template <class T> struct Body {
    Vec3<T> position;
    T mass;
};

/* How strongly a unit mass pulls, over the distance, at a squared distance. */
class Law
{
  public:
    virtual ~Law()
    {
    }
    virtual double strength(double distance2) const = 0;

    /* An object with virtual functions cannot be copied to the card, so it is made there. */
    static Law *create(const char *name);
    static double softening;
};

/* The sources of the field, kept in containers on the side that does the work. */
template <class T> class Field
{
  public:
    explicit Field(const char *law_name) : law(Law::create(law_name)), evaluations(0)
    {
    }
    ~Field()
    {
        delete law;
    }
    void set_sources(const Body<T> *bodies, int count)
    {
        sources.assign(bodies, bodies + count);
    }
    void evaluate(const Vec3<T> *points, Vec3<T> *pulls, int count);

    Law *law;
    long evaluations;

  private:
    std::vector<Body<T>> sources;
};
#pragma offload_attribute(pop)

template <class T> __declspec(target(mic)) inline T norm2(const Vec3<T> &v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

template <class T>
__attribute__((target(mic))) void Field<T>::evaluate(const Vec3<T> *points, Vec3<T> *pulls,
                                                     int count)
{
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < count; i++) {
        Vec3<T> pull = {0, 0, 0};

#pragma loop_count min(64)
        for (size_t j = 0; j < sources.size(); j++) {
            Vec3<T> offset = sources[j].position - points[i];

            pull += offset * T(sources[j].mass * law->strength(norm2(offset)));
        }
        pulls[i] = pull;
    }
    evaluations += count;
}

#endif
