C     SPDX-License-Identifier: MIT
C     Every spelling of a directive in fixed form. A result is 0 from
C     card 0, and -1 from the host.
      PROGRAM FIXED
      DIMENSION IR(9)
      COMMON /BLK/ KA, KB
CDIR$ ATTRIBUTES OFFLOAD:MIC :: /BLK/, LOCATE
      M = 9
      KB = 7
      DO 5 I = 1, M
    5 IR(I) = -2
cdir$ offload target(mic:0)
     X  inout(ir : length(m), free_if(.false.))
      CALL LOCATE(IR(1))
*DIR$ OFFLOAD TARGET(MIC)                                               00000010
      CALL LOCATE(                                                      00000020
C     between the lines
     1   IR(2))
CDEC$ OFFLOAD BEGIN TARGET(MIC:0)
CDEC$* INOUT(IR)
CDEC$&IN(M)
      CALL LOCATE(IR(3))
      IF (IR(3) .EQ. 0) GO TO 10
      IR(3) = 5
   10 CONTINUE
CDEC$ END OFFLOAD
!DIR$ OMP OFFLOAD TARGET(MIC)
C$OMP PARALLEL DO
C$OMP+PRIVATE(J)
      DO20I=4,5
      DO 20 J = 1, 2
   20 CALL LOCATE(IR(I))
      !DIR$ OFFLOAD TARGET(MIC:0) INOUT(IR : ALLOC_IF(.TRUE.) FREE_IF(M .GT. 0 .AND. M .LT. 1000 .AND. M .NE. 500))
	CALL LOCATE(
	1IR(6))
CDIR$ OFFLOAD TARGET(MIC) OUT(NEW)
      CALL LOCATE(NEW)
      IR(7) = NEW
CDIR$ OFFLOAD TARGET(MIC) IN(KB)
      CALL FETCH(IR(8))
      CALL LOCATE(IR(9))
      IR(9) = IR(9) + 1
      WRITE (*, '(9I1)') IR
      END

CDIR$ OPTIONS /OFFLOAD_ATTRIBUTE_TARGET=MIC
      SUBROUTINE LOCATE(N)
      USE MIC_LIB
      N = OFFLOAD_GET_DEVICE_NUMBER()
      END

      SUBROUTINE FETCH(N)
      COMMON /BLK/ KA, KB
      CALL LOCATE(N)
      N = N + KB - 7
      END
CDIR$ END OPTIONS
