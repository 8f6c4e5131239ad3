#pragma once

// Of the library, which the build reads from here. The container's is `FormatVersion`.
#define DRFT_VERSION_MAJOR 0
#define DRFT_VERSION_MINOR 1
#define DRFT_VERSION_PATCH 0
