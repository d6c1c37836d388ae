/* SPDX-License-Identifier: MIT */
#include "label.h"

Label::Label(const char *text) : text(text)
{
}

Label::Label(const Label &other) : text(other.text)
{
}
