/* SPDX-License-Identifier: MIT */
/* A class from a library that exists only for the host. */
class Label
{
  public:
    explicit Label(const char *text);
    Label(const Label &other);
    const char *text;
};
