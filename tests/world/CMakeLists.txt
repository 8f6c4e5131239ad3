drft_test(world USES world
          BORROWS ../load/hamlet.cpp ../format/exercise.cpp ${PROJECT_SOURCE_DIR}/apps/viewer/mannequin.cpp)
